"""Models for one server on one protocol."""

from dataclasses import dataclass

import mycomodel as myco
from examples.local_servers import llamacpp, ollama
from mycomodel.protocols.registry import driver_for

MESSAGES = myco.Protocol.ANTHROPIC_MESSAGES
RESPONSES = myco.Protocol.OPENAI_RESPONSES
COMPLETIONS = myco.Protocol.OPENAI_COMPLETIONS
OLLAMA_CHAT = myco.Protocol.OLLAMA_CHAT
PROTOCOLS = {"ollama": ollama.PROTOCOLS, "llamacpp": llamacpp.PROTOCOLS}


@dataclass(frozen=True)
class Server:
    """A running server. `name` is also its name in `connect`."""

    name: str
    base_url: str


@dataclass(frozen=True)
class Endpoint:
    """One protocol of a running server."""

    server: Server
    protocol: myco.Protocol

    @property
    def route(self):
        """The server's name and the protocol."""
        return self.server.name, self.protocol

    def config(self, *, tools=(), thinking=False, window=None, named=True):
        """A config whose answers are short, and the same every time.

        Unless it is `named`, the library is not told which server it has.
        """
        api_id, mode, effort, extra_body = ollama.MODEL, myco.ThinkingMode.NONE, None, {}
        if thinking:
            is_messages = self.protocol is MESSAGES
            mode = myco.ThinkingMode.ADAPTIVE if is_messages else myco.ThinkingMode.EFFORT
            effort = myco.Effort.LOW
            if self.server.name == "ollama":
                api_id = ollama.THINKING_MODEL
            else:
                extra_body["chat_template_kwargs"] = {"enable_thinking": True}
        return myco.GenerativeModelConfig(
            model=myco.ModelSpec("live", api_id, self.protocol, mode, window),
            backend_config=driver_for(self.protocol).backend(
                base_url=self.server.base_url,
                max_output_tokens=100,
                effort=effort,
                extra_body=extra_body,
                dialect=self.server.name if named else None,
            ),
            tools=tools,
            # Ollama's OpenAI endpoints override the model's own temperature with 1.
            options={"temperature": 0},
        )

    def model(self, **settings):
        """The model for `config(**settings)`."""
        return myco.new(self.config(**settings))
