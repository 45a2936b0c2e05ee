"""`loglens config` and `loglens doctor`: for getting a server started."""

import os
import sys
from contextlib import closing

from loglens import __version__
from loglens.cli import bundle, options, processor
from loglens.cli.config import CLIENTS, MAX_BYTES, snippet
from loglens.errors import Refusal
from loglens.server.reply import masked, printable
from loglens.server.session import Session
from loglens.sources.catalog import spell_size
from loglens.sources.snapshots import Changed


def config(command: str, arguments: list[str]) -> int:
    parser = options.Parser(
        command, "Print the user-level snippet that makes CLIENT launch loglens. It writes nothing."
    )
    parser.add_argument("client", metavar="CLIENT", help=", ".join(CLIENTS))
    options.add_serving_options(parser)
    options.add_client_options(parser)
    flags = parser.parse_intermixed_args(arguments)
    settings = options.read_settings(flags)
    # A client starts the server in a folder of its own choosing, so every path is made absolute.
    launch = [os.path.abspath(os.path.expanduser(root)) for root in flags.roots]
    flags.audit_log = settings.audit_log
    flags.pseudonym_key = flags.pseudonym_key and os.path.abspath(os.path.expanduser(flags.pseudonym_key))
    flags.max_bytes = flags.max_bytes or MAX_BYTES.get(flags.client)
    for name, value in vars(flags).items():
        flag = "--exclude" if name == "exclude_files" else "--" + name.replace("_", "-")
        if name not in ("client", "roots") and value != parser.get_default(name):
            launch += (
                [flag]
                if value is True
                else [f"{flag}={item}" for item in (value if isinstance(value, list) else [value])]
            )
    where, text = snippet(flags.client, launch)
    print(where, file=sys.stderr)
    print(text)
    return 0


def doctor(command: str, arguments: list[str]) -> int:
    parser = options.Parser(command, "Check this installation, and show which files under each ROOT would be served.")
    options.add_serving_options(parser)
    options.add_client_options(parser)
    flags = parser.parse_intermixed_args(arguments)
    can_run, about_processor = _processor_finding()
    findings = [*bundle.health(), (can_run, about_processor)]
    print(f"loglens {__version__}")
    for is_well, sentence in findings:
        print(f"{'ok' if is_well else 'PROBLEM':9} {sentence}")
    is_healthy = all(is_well for is_well, _ in findings)
    if flags.roots and can_run:
        with closing(Session(options.read_settings(flags))) as session:
            is_healthy &= _show_files(session)
    return 0 if is_healthy else 1


def _processor_finding() -> bundle.Verdict:
    try:
        processor.require_support()
    except Refusal as refusal:
        return False, str(refusal)
    return True, "This processor can run Hyperscan."


def _show_files(session: Session) -> bool:
    catalog = session.engine.catalog

    def show(verdict: str, path: str, why: str) -> None:
        print(f"{verdict:9} {printable(masked(path.encode(errors='replace').decode(), session.masker))}: {why}")

    listing = catalog.list(is_patient=True)
    for source in sorted(listing.sources, key=lambda source: source.snapshot.path):
        try:
            profile = catalog.profile(source)
        except Changed:
            show("left out", source.snapshot.path, "changed while it was read")
            continue
        lacks = ["no times"] * profile.lacks_times + ["no levels"] * profile.lacks_levels
        facts = [profile.format, *source.snapshot.containers, spell_size(source.snapshot.size), *lacks]
        show("served", source.name if source.snapshot.member else source.snapshot.path, ", ".join(facts))
    for path, reason in listing.left_out.items():
        show("left out", path, reason.value)
    try:
        catalog.check_sizes(listing)
    except Refusal as refusal:
        print(f"{'PROBLEM':9} {refusal}")
        return False
    return True
