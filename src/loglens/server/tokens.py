"""Continuation tokens: signed names for state that stays in this process's memory."""

import hmac
import io
import pickle
import threading
import time
from collections import OrderedDict
from typing import IO, Any

from loglens import limits
from loglens.errors import Refusal
from loglens.formats.detect.profile import FileProfile
from loglens.signing import sign
from loglens.sources.snapshots import Source

_AGAIN = "call again without continuation_token"
_NAME, _EXPIRY, _QUERY, _SIGNATURE = 8, 7, 6, 20
_BYTES_A_SHARED_OBJECT = 256  # The catalog may have let go of it.
LENGTH = 1 + _NAME + _EXPIRY + _QUERY + _SIGNATURE


class _SharingPickler(pickle.Pickler):
    """A file's Source and profile never change, and the catalog holds them too. So they are shared, not copied."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.shared: list[object] = []

    def reducer_override(self, value: Any) -> Any:
        """Unlike `persistent_id`, this is not asked about plain values, nor twice about one object."""
        if type(value) is not Source and type(value) is not FileProfile:
            return NotImplemented
        self.shared.append(value)
        return _shared_object, (len(self.shared) - 1,)


def _shared_object(number: int) -> object:
    raise AssertionError("only a name, for which _SharingUnpickler gives its own function")


class _SharingUnpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], shared: list[object]) -> None:
        super().__init__(file)
        self._shared = shared

    def find_class(self, module: str, name: str) -> Any:
        is_shared = (module, name) == (__name__, _shared_object.__name__)
        return self._shared.__getitem__ if is_shared else super().find_class(module, name)


class _Frozen:
    """State as a pickle: that bounds its size, and a token that is sent twice gives the same answer."""

    def __init__(self, state: object) -> None:
        (pickler := _SharingPickler(file := io.BytesIO())).dump(state)
        self._pickled, self._shared = file.getvalue(), pickler.shared
        self.size = len(self._pickled) + _BYTES_A_SHARED_OBJECT * len(self._shared)

    def thawed(self) -> object:
        return _SharingUnpickler(io.BytesIO(self._pickled), self._shared).load()


class Tokens:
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
