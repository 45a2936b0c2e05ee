"""The lines in which a process starts, reloads, stops or dies, as data."""

from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple

from loglens import regexes


class Change(Enum):
    START = auto()  # A reload is one too.
    STOP = auto()
    CRASH = auto()


START, STOP, CRASH = Change


class Cue(NamedTuple):
    """`pattern` must also match a sample's shape, in which each word with a digit is 0. NAME is the process."""

    change: Change
    pattern: str
    sample: str
    process: str = ""  # in the sample; with none, the line is about the program that wrote it


# The first that matches decides. Supervisors come first, since their lines are about other programs.
RULES = (
    # supervisord, whose first word may have been read as the logger
    Cue(CRASH, r"^(?:exited: )?NAME \(.*; not expected", "exited: api (terminated by SIGKILL; not expected)", "api"),
    Cue(STOP, r"^(?:exited: |stopped: )?NAME \((?:exit status|terminated by) ", "stopped: api (exit status 0)", "api"),
    Cue(START, r"^(?:spawned: )?'NAME' with pid", "spawned: 'api' with pid 71", "api"),
    # systemd
    Cue(CRASH, r"^NAME: Failed with result", "api.service: Failed with result 'signal'.", "api.service"),
    Cue(STOP, r"^Stopped NAME - ", "Stopped api.service - Orders.", "api.service"),
    Cue(START, r"^(?:Started|Reloaded) NAME - ", "Started api.service - Orders.", "api.service"),
    Cue(START, r"^NAME: Scheduled restart job", "api.service: Scheduled restart job.", "api.service"),
    # pm2
    Cue(CRASH, r"App \[NAME:\d+\] exited with code", "App [api:0] exited with code [1] via signal [SIGINT]", "api"),
    Cue(START, r"App \[NAME:\d+\] online", "App [api:0] online", "api"),
    # Kubernetes' events, Docker Compose and the kernel
    Cue(CRASH, r"restarting failed container[ =]NAME", "Back-off restarting failed container api in pod a", "api"),
    Cue(CRASH, r"Container NAME failed liveness", "Container api failed liveness probe, will be restarted", "api"),
    Cue(START, r"^Started container:? NAME", "Started container api", "api"),
    Cue(CRASH, r"^NAME exited with code", "api exited with code 137", "api"),
    Cue(CRASH, r"Killed process \d+ \(NAME\)", "Out of memory: Killed process 71 (java) total-vm:9kB", "java"),
    Cue(CRASH, r"^NAME\[\d+\]: segfault at", "php[71]: segfault at 0 ip 07f sp 07f error 4", "php"),
    # Servers, of their workers and of themselves
    Cue(CRASH, r"\b(?:process|child) .*(?:exited on|terminated by|exit) signal", "child 7 exited on signal 9"),
    Cue(CRASH, r"^Worker \(pid:\d+\) (?:was sent SIG[^T]|exited with code)", "Worker (pid:7) was sent SIGKILL!"),
    Cue(CRASH, r"^(?:mysqld|mariadbd) got signal|^Redis .*crashed by signal", "mysqld got signal 11 ;"),
    Cue(CRASH, r"^(?:panic|fatal error): |heap out of memory", "panic: assignment to entry in nil map"),
    Cue(STOP, r"(?i)\bshutting down\b|\bshutdown (?:request|complete)", "received fast shutdown request"),
    Cue(STOP, r"(?i)\b(?:caught|received|handling)(?: signal:?)? (?:SIG)?(?:TERM|INT|QUIT)\b", "Received SIGTERM"),
    Cue(START, r"(?i)signal: hup\b|\bSIGHUP\b|^reloading\b|\breconfiguring\b", "Handling signal: hup"),
    Cue(START, r"(?i)\bready (?:to (?:accept|handle)|for) connections", "Ready to accept connections tcp"),
    Cue(START, r"resuming normal operations|^Booting worker|^start worker processes", "Booting worker with pid: 7"),
    Cue(START, r"^Started \w+ in [\d.]+|^Server startup in", "Started Orders in 4.2 seconds"),
    # Any program
    Cue(START, r"(?i)\b(?:listening|accepting connections) (?:on|at)\b", "api listening on 8080"),
    Cue(START, r"(?i)^(?:starting|booting) (?:\S+ ){1,2}(?:version[ =])?VERSION(?: |$)", "Starting gunicorn 23.0.0"),
    Cue(START, r"(?i)^(?:\S+ ){1,2}VERSION (?:is )?(?:ready|started|starting)\b", "api v1.5.0 ready"),
    Cue(START, r"(?i)\bVERSION (?:is live|deployed)\b|^deploy(?:ed|ing) (?:\S+ )*VERSION", "release 2.1.0 is live"),
    Cue(START, r"(?i)^(?:\w+ )?(?:server|service|application|app) (?:is )?(?:started|starting)\b", "Server started"),
)  # fmt: skip
_NAME = r"(?P<process>[\w.@-]+)"
_VERSION_OR_ITS_SHAPE = r"(?:v?\d+\.\d[\w.+-]*|0)"
# Two numbers alone could be a duration.
_VERSION = (
    r"(?i)(?:version[ =:']+|\bv|[a-z]/)(\d+\.\d+(?:[.+-]\w+)*)|(?:^|[ (=])(\d+\.\d+\.\d+(?:[+-][\w.]*\w)?)(?:[ ),]|$)"
)
_CLEAN_EXIT = r"exited with code \[?0\b"


class Statement(NamedTuple):
    change: Change
    process: str
    version: str


def statement_in(text: str) -> Statement | None:
    """What a message, or the text of its shape, says of a process."""
    data = text.partition("\n")[0].encode(errors="replace")
    if not _compiled("|".join(f"(?:{rule.pattern})" for rule in RULES).replace("NAME", r"\S+")).search(data):
        return None
    for rule in RULES:
        if match := _compiled(rule.pattern).search(data):
            process = match[1].decode() if "NAME" in rule.pattern else ""
            version = _compiled(_VERSION).search(data) if rule.change is START and not process else None
            return Statement(rule.change, process, (version[1] or version[2]).decode() if version else "")
    return None


def is_clean_exit(message: str) -> bool:
    """A shape cannot tell, since it has 0 for every exit code."""
    return bool(_compiled(_CLEAN_EXIT).search(message.encode(errors="replace")))


@cache
def _compiled(pattern: str) -> Any:
    return regexes.compile_pattern(pattern.replace("NAME", _NAME).replace("VERSION", _VERSION_OR_ITS_SHAPE))
