"""The one dispatcher: every call, from an MCP client or the terminal, passes through `Session.call`."""

import sys
import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from loglens.errors import OUT_OF_MEMORY, Refusal
from loglens.execute.budget import Budget, Cancelled
from loglens.execute.engine import Engine
from loglens.formats.text import catalog
from loglens.model import Event
from loglens.scan.scanner import masker_for
from loglens.server import reply, tokens
from loglens.server.admission import Admission
from loglens.server.audit import AuditLog, masked_arguments
from loglens.server.reply import Reply
from loglens.settings import Settings
from loglens.sources.snapshots import Source
from loglens.tools import TOOLS
from loglens.tools.arguments import BYPASS, MAX_BYTES, REDACT, max_bytes_argument, read_all
from loglens.tools.ids import Ids
from loglens.tools.sentences import quoted
from loglens.tools.tool import Call, Tool

# These shape a page, not the query, so a token is not bound to them.
_PER_PAGE = ("limit", "max_bytes", "continuation_token", REDACT.name, BYPASS.name)
_DENIED = (
    "Raw output was asked for and denied, so this result is masked: only the operator can allow it, with --allow-raw."
)
_UNAUDITED = Refusal("The audit log could not be written, so no raw content is returned", "have the operator repair it")


class Session:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = Engine(settings)
        # Errors, diagnostics and audit lines are masked whatever a call or --no-redact says of results.
        self.masker = masker_for(replace(settings.policy, enabled=True))
        self._audit = AuditLog(settings.audit_log)
        self._audit_on_stderr = AuditLog(None)
        self.ids = Ids(settings.policy.key, pseudonyms_last=settings.policy.pseudonym_key is not None)
        self._tokens = tokens.ContinuationTokens(settings.policy.key)
        self._admission = Admission()

    def compile_ahead(self) -> None:
        list(TOOLS.values())  # A client lists the tools first, which imports them all.
        self.masker.compile_ahead([line for known in catalog.FORMATS for line in known.samples])

    def close(self) -> None:
        self.engine.pool.close()

    def tool(self, name: str) -> Tool:
        """One of TOOLS, with the operator's default for the size of a result."""
        tool, sized = TOOLS[name], max_bytes_argument(self.settings.max_bytes)
        return replace(tool, arguments=tuple(sized if one is MAX_BYTES else one for one in tool.arguments))

    def call(self, tool: str, arguments: Mapping[str, Any], budget: Budget, pipe: reply.Pipe | None = None) -> Reply:
        """Never raises: whatever goes wrong is a sentence, and the session goes on.

        With a `pipe`, query_logs writes all its events there, a run at a time, and its reply has only the rest.
        It raises BrokenPipeError once nothing reads them.
        """
        bypass = self._bypass(arguments)
        return self._audited(tool, arguments, bypass, *self._attempt(tool, arguments, bypass, budget, pipe))

    def _audited(self, tool: str, arguments: Mapping[str, Any], bypass: str, result: Reply, outcome: str) -> Reply:
        if not (self.settings.audit_log or bypass in ("granted", "denied")):
            return result
        if self._record(self._audit, tool, arguments, result, outcome, bypass):
            return result
        self.warn("the audit log could not be written")
        if bypass in ("granted", "off"):
            result, outcome = reply.failure(_UNAUDITED, self.masker), "refused"
        self._record(self._audit_on_stderr, tool, arguments, result, outcome, bypass)
        return result

    def warn(self, text: str) -> None:
        with suppress(OSError):
            print(reply.printable(reply.masked(f"loglens: {text}", self.masker)), file=sys.stderr, flush=True)

    def _bypass(self, arguments: Mapping[str, Any]) -> str:
        """Read apart from the other arguments, so that an attempt is audited even if the call is refused."""
        is_asked = False
        for argument, raw in ((REDACT, False), (BYPASS, True)):
            with suppress(Refusal):
                is_asked |= argument.read(arguments.get(argument.name)) is raw
        if is_asked:
            return "granted" if self.settings.allow_raw or not self.settings.policy.enabled else "denied"
        return "none" if self.settings.policy.enabled else "off"

    def _attempt(
        self, tool: str, arguments: Mapping[str, Any], bypass: str, budget: Budget, pipe: reply.Pipe | None
    ) -> tuple[Reply, str]:
        """The reply, and its outcome for the audit log."""
        if tool not in TOOLS:
            return self._failure(f"{quoted(tool)} is not a tool", f"use one of {', '.join(TOOLS)}"), "refused"
        try:
            with self._admission.turn(budget):
                return self._answer(tool, arguments, bypass, budget, pipe), "ok"
        except Refusal as refusal:
            return reply.failure(refusal, self.masker), "cancelled" if budget.cancelled.is_set() else "refused"
        except MemoryError:
            return reply.failure(OUT_OF_MEMORY, self.masker), "failed"
        except Cancelled:
            return self._failure("The call was cancelled", "call again"), "cancelled"
        except Exception as error:
            if pipe and isinstance(error, BrokenPipeError):
                raise
            self._report_fault(error)
            remedy = "try other arguments, and report the lines on its stderr"
            return self._failure("loglens met a fault of its own", remedy), "failed"

    def _answer(
        self, name: str, given: Mapping[str, Any], bypass: str, budget: Budget, pipe: reply.Pipe | None
    ) -> Reply:
        arguments = read_all(self.tool(name).arguments, given)
        if arguments[REDACT.name] is not None and arguments[REDACT.name] == arguments[BYPASS.name]:
            raise Refusal("redact and bypass_redaction contradict each other", "send only one of them")
        masker = masker_for(replace(self.settings.policy, enabled=bypass in ("none", "denied")))
        query = name, masker.policy.enabled, [item for item in arguments.items() if item[0] not in _PER_PAGE]
        token = arguments.get("continuation_token")
        state = self._tokens.redeem(query, token) if token else None

        def emit(events: list[tuple[Source, Event]]) -> None:
            """Each run is audited before it is written, as a page would be."""
            assert pipe
            written = self._audited(name, given, bypass, reply.run_of(events, masker, pipe), "ok")
            if written.is_error:
                raise _UNAUDITED
            pipe.write(written.text)

        answer = TOOLS[name].run(Call(self.engine, self.ids, masker, budget, arguments, state, emit if pipe else None))
        budget.check_cancelled()
        answer.name_files(self.engine.catalog.names)
        if bypass == "denied":
            answer.notices.insert(0, _DENIED)
        result = reply.success(
            answer, masker, arguments["max_bytes"], tokens.LENGTH, lambda state: self._tokens.issue(query, state)
        )
        if masker.policy.enabled:
            self.ids.note_pseudonyms(result.text)
        return result

    def _record(
        self, log: AuditLog, tool: str, arguments: Mapping[str, Any], result: Reply, outcome: str, bypass: str
    ) -> bool:
        try:
            shown = masked_arguments(arguments, self.masker)
        except Exception as error:  # odd arguments must not keep a call out of the log
            self._report_fault(error)
            shown = {}
        return log.record(tool if tool in TOOLS else "unknown", shown, result.rows, outcome, bypass)

    def _failure(self, problem: str, remedy: str) -> Reply:
        return reply.failure(Refusal(problem, remedy), self.masker)

    def _report_fault(self, error: Exception) -> None:
        """Where it happened, and never its message, which may quote a log."""
        frames = traceback.extract_tb(error.__traceback__)
        places = " < ".join(f"{frame.name}:{frame.lineno}" for frame in reversed(frames))
        self.warn(f"{type(error).__name__} in {places}")
