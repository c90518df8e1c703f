"""What the clouds' credentials share: one refresh at a time, off the loop, and clean errors."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from importlib.util import find_spec
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

from mycomodel._util.redaction import Redactor
from mycomodel.auth.threads import run_in_thread, until_done
from mycomodel.errors import AuthenticationError

_Credential = TypeVar("_Credential")

# A vendor's error may quote secrets that we never saw: a JWT, or a value with a secret's name.
_QUOTED_SECRET = re.compile(
    r"""eyJ[\w.-]{16,}|((?:token|secret|key|assertion)[\\"']*[:=][\\"' ]*)[\w+/=.%~-]{16,}""",
    re.IGNORECASE,
)


class _Failure(NamedTuple):
    message: str
    retryable: bool = False


class CredentialSource(ABC, Generic[_Credential]):
    """Callers on any thread or loop share one fetch. A failure is not remembered."""

    name: ClassVar[str]
    """The public class, for messages."""
    module: ClassVar[str]
    extra: ClassVar[str]

    def __init__(self) -> None:
        if not _is_installed(self.module):
            raise ImportError(self._advice(self.module), name=self.module)
        # By process id, since a forked child inherits a fetch but not the thread that runs it.
        self._fetches: dict[int, Future[_Credential | _Failure]] = {}

    @abstractmethod
    def fresh(self) -> _Credential | None:
        """The credential in hand, if it needs no refresh. This runs on the loop."""

    @abstractmethod
    def fetch(self) -> _Credential:
        """Find the credential, and refresh it if need be. This runs in a thread."""

    @abstractmethod
    def secrets(self) -> Iterable[str]:
        """The values that a failed fetch may not show."""

    @abstractmethod
    def is_transient(self, error: Exception) -> bool:
        """Whether a fetch that failed so may succeed later."""

    async def get(self) -> _Credential:
        with suppress(Exception):  # The fetch will meet the same fault, and explain it.
            if (credential := self.fresh()) is not None:
                return credential
        mine: Future[_Credential | _Failure] = Future()
        pid = os.getpid()
        # The first callback, so that a waiter who wakes and asks again starts a new fetch.
        mine.add_done_callback(lambda _: self._fetches.pop(pid))
        # No lock, which a fork could leave held: of callers that race, one's future is stored.
        fetch = self._fetches.setdefault(pid, mine)
        if fetch is mine:
            run_in_thread(self._fetch_or_explain, mine)
        await until_done(fetch)
        error = fetch.exception()
        outcome = _Failure(f"the refresh ended with {error!r}") if error else fetch.result()
        if isinstance(outcome, _Failure):
            # Each caller gets its own error, with no cause: the vendor's frames hold secrets.
            raise AuthenticationError(outcome.message, retryable=outcome.retryable)
        return outcome

    def __deepcopy__(self, memo: object) -> Self:
        return self  # A copied configuration shares the refresh.

    def _was_forked_in_a_fetch(self) -> bool:
        return any(pid != os.getpid() for pid in list(self._fetches))

    def _fetch_or_explain(self) -> _Credential | _Failure:
        try:
            return self.fetch()
        except AuthenticationError as error:
            return _Failure(str(error), error.retryable)
        except ImportError as error:
            return _Failure(self._advice(f"{self.module} and what it imports ({error})"))
        except Exception as error:
            said = Redactor(self.secrets()).text(f"{type(error).__name__}: {error}")
            said = _QUOTED_SECRET.sub(r"\1***", said)
            return _Failure(f"{self.name} got no credentials: {said}", self.is_transient(error))

    def _advice(self, missing: str) -> str:
        return f"{self.name} needs {missing}: pip install 'mycomodel[{self.extra}]'"


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:  # Its parent package is missing.
        return False
