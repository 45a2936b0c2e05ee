import pytest
from harness import InProcess, Server


def _closing(kind):
    started = []

    def start(*arguments, **options):
        started.append(kind(*arguments, **options))
        return started[-1]

    yield start
    for one in started:
        one.close()


@pytest.fixture
def serve():
    """Starts real servers: serve(root, "--flag")."""
    yield from _closing(Server)


@pytest.fixture
def dispatch():
    """Makes dispatchers in this process: dispatch(root, time_limit=1)."""
    yield from _closing(InProcess)


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    return folder
