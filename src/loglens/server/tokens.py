"""Continuation tokens: signed names for state that stays in this process's memory."""

import copyreg
import hmac
import io
import pickle
import threading
import time
from collections import OrderedDict
from contextvars import ContextVar
from typing import Any

from loglens import limits
from loglens.errors import Refusal
from loglens.formats.detect.profile import FileProfile
from loglens.signing import sign
from loglens.sources.snapshots import Source

_AGAIN = "call again without continuation_token"
_NAME, _EXPIRY, _QUERY, _SIGNATURE = 8, 7, 6, 20
_BYTES_A_SHARED_OBJECT = 256  # The catalog may have let go of it.
LENGTH = 1 + _NAME + _EXPIRY + _QUERY + _SIGNATURE
_thawing = ContextVar[list[object]]("the shared objects of the state that is being unpickled")


class _Frozen:
    """State as a pickle: that bounds its size, and a token that is sent twice gives the same answer.

    A file's Source and profile never change, and the catalog holds them too. So they are shared, not copied.
    """

    def __init__(self, state: object) -> None:
        self._shared: list[object] = []
        pickler = pickle.Pickler(file := io.BytesIO())
        pickler.dispatch_table = {**copyreg.dispatch_table, Source: self._share, FileProfile: self._share}
        pickler.dump(state)
        self._pickled = file.getvalue()
        self.size = len(self._pickled) + _BYTES_A_SHARED_OBJECT * len(self._shared)

    def thawed(self) -> object:
        reset = _thawing.set(self._shared)
        try:
            return pickle.loads(self._pickled)
        finally:
            _thawing.reset(reset)

    def _share(self, value: object) -> tuple[Any, ...]:
        self._shared.append(value)
        return _shared_object, (len(self._shared) - 1,)


def _shared_object(number: int) -> object:
    return _thawing.get()[number]


class ContinuationTokens:
    def __init__(self, key: bytes) -> None:
        self._key = key
        self._started = time.monotonic()
        self._states: OrderedDict[str, tuple[int, _Frozen]] = OrderedDict()
        self._size = self._issued = 0
        self._lock = threading.Lock()

    def issue(self, query: object, state: object) -> str:
        """`query` is all that the token is bound to: the tool, its arguments and the masking mode."""
        expiry, frozen = self._now() + limits.TOKEN_SECONDS, _Frozen(state)
        with self._lock:
            self._issued += 1  # never random: two tokens with one name would share a state
            name = f"{self._issued:0{_NAME}x}"
            self._states[name] = expiry, frozen
            self._size += frozen.size
            while len(self._states) > 1 and (
                self._size > limits.TOKEN_STATE_BYTES or next(iter(self._states.values()))[0] <= self._now()
            ):
                self._size -= self._states.popitem(last=False)[1][1].size
        body = f"t{name}{expiry:0{_EXPIRY}x}{sign(self._key, _QUERY, 'query', query)}"
        return body + sign(self._key, _SIGNATURE, "token", body)

    def redeem(self, query: object, token: str) -> object:
        body, signature = token[:-_SIGNATURE], token[-_SIGNATURE:]
        if not hmac.compare_digest(signature.encode(), sign(self._key, _SIGNATURE, "token", body).encode()):
            raise Refusal("continuation_token was altered, or is from before the server restarted", _AGAIN)
        name, expiry = body[1 : 1 + _NAME], int(body[1 + _NAME : -_QUERY], 16)
        if body[-_QUERY:] != sign(self._key, _QUERY, "query", query):
            raise Refusal(
                "continuation_token belongs to another query",
                "send it with the same tool and arguments, or leave it out",
            )
        if expiry <= self._now():
            raise Refusal(f"continuation_token expired after {limits.TOKEN_SECONDS // 60} minutes", _AGAIN)
        with self._lock:
            kept = self._states.get(name)
        if kept is None:
            raise Refusal("continuation_token was evicted to make room for newer ones", _AGAIN)
        return kept[1].thawed()

    def _now(self) -> int:
        return int(time.monotonic() - self._started)
