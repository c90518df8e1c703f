"""`FakeProvider`: a provider on loopback."""

import asyncio
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from mycomodel.config import (
    GenerativeModelConfig,
    ModelSpec,
    Protocol,
    ThinkingMode,
)
from mycomodel.model import Model, new
from mycomodel.protocols.registry import driver_for
from mycomodel.testing.fake.engine import Engine
from mycomodel.testing.fake.request import Request
from mycomodel.testing.fake.servers import server_named
from mycomodel.testing.script import Player, Script, Step
from mycomodel.tools import Tool

if TYPE_CHECKING:
    from mycomodel.testing.fake.listener import Listener


class FakeProvider:
    """A server on 127.0.0.1 that speaks every protocol and refuses what real ones refuse.

    It runs on a thread of its own for the length of a `with` or `async with` block. Each request
    that breaks no rule gets the script's next step. An exception from a script function is raised
    again when the block ends.

    Args:
        script: The answers in order, or a function from a `Request` to its answer. Without one,
            every answer is "OK".
        server: Whose rules and habits to imitate: a provider's name as `connect` knows it. The
            default follows Anthropic on Messages, OpenAI on Responses, and an ordinary compatible
            server on Chat Completions. A model family's rules follow from each request's model id.
        auth_token: If given, a request with any other token gets 401.
        check_signatures: Turn it off to accept reasoning that was recorded from a real provider.
    """

    def __init__(
        self,
        script: Script[Request] | None = None,
        *,
        server: str = "generic",
        auth_token: str | None = None,
        check_signatures: bool = True,
    ) -> None:
        self._server = server
        self._auth_token = auth_token
        self._engine = Engine(
            Player(script),
            server_named(server),
            auth_token=auth_token,
            check_signatures=check_signatures,
        )
        self._listener: Listener | None = None

    @property
    def requests(self) -> list[Request]:
        """Every request so far, refused ones too. The list may be cleared."""
        return self._engine.requests

    @property
    def url(self) -> str:
        """The base URL, for any protocol."""
        if self._listener is None:
            raise RuntimeError("a FakeProvider has a URL only inside its `with` block")
        return self._listener.url

    def url_for(self, server: str) -> str:
        """A base URL at which another server is imitated. Each accepts only its own signatures."""
        return f"{self.url}/{server_named(server).name}"

    def play(self, script: Script[Request]) -> None:
        """Replace the script and anything queued, as when tests share one provider."""
        self._engine.player = Player(script)

    def push(self, *steps: Step) -> None:
        """Queue answers, to be given before the rest of the script."""
        self._engine.player.pushed.extend(steps)

    def config(
        self,
        protocol: Protocol | str = Protocol.ANTHROPIC_MESSAGES,
        api_id: str = "fake-model",
        *,
        server: str | None = None,
        **settings: Any,
    ) -> GenerativeModelConfig:
        """A config that points here, in the dialect of `server` (by default, this provider's own).

        The settings are `thinking`, `system_prompt`, `tools`, and those of a backend config.
        """
        url = self.url_for(server) if server else self.url
        settings.setdefault("auth_token", self._auth_token or "")
        return config_at(url, Protocol(protocol), server or self._server, api_id, **settings)

    def model(
        self,
        protocol: Protocol | str = Protocol.ANTHROPIC_MESSAGES,
        api_id: str = "fake-model",
        **settings: Any,
    ) -> Model:
        """A model that talks to this provider. It takes the arguments of `config`."""
        return new(self.config(protocol, api_id, **settings))

    def __enter__(self) -> Self:
        from mycomodel.testing.fake.listener import (
            Listener,  # so that `ScriptedModel` does not pay for aiohttp
        )

        if self._listener is not None:
            raise RuntimeError("this FakeProvider is already running")
        self._listener = Listener(self._engine)
        return self

    def __exit__(self, *exc_info: object) -> None:
        listener, self._listener = self._listener, None
        if listener is not None:
            listener.close()
            if listener.error is not None:
                raise listener.error

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *exc_info: object) -> None:
        await asyncio.to_thread(self.__exit__)


def config_at(
    url: str,
    protocol: Protocol,
    server: str,
    api_id: str,
    *,
    thinking: ThinkingMode = ThinkingMode.NONE,
    system_prompt: str = "",
    tools: Iterable[Tool] = (),
    **backend: Any,
) -> GenerativeModelConfig:
    """A config for the fake of `server` at `url`."""
    backend = {"base_url": url, "dialect": None if server == "generic" else server, **backend}
    kind = driver_for(protocol).backend
    spec = ModelSpec(api_id, api_id, protocol, thinking=thinking)
    return GenerativeModelConfig(spec, kind(**backend), system_prompt, tools)
