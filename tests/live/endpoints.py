"""Models for one server on one protocol."""

from dataclasses import dataclass

import mycomodel as myco
from examples.local_servers import ollama

MESSAGES = myco.Protocol.ANTHROPIC_MESSAGES
RESPONSES = myco.Protocol.OPENAI_RESPONSES
COMPLETIONS = myco.Protocol.OPENAI_COMPLETIONS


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

    def config(self, *, tools=(), thinking=False):
        """A config whose answers are short, and the same every time."""
        api_id, mode, effort = ollama.MODEL, myco.ThinkingMode.NONE, None
        # Ollama's OpenAI endpoints override the model's own temperature with 1.
        extra_body = {"temperature": 0}
        if thinking:
            is_messages = self.protocol is MESSAGES
            mode = myco.ThinkingMode.ADAPTIVE if is_messages else myco.ThinkingMode.EFFORT
            effort = myco.Effort.LOW
            if self.server.name == "ollama":
                api_id = ollama.THINKING_MODEL
            else:
                extra_body["chat_template_kwargs"] = {"enable_thinking": True}
        backend = (
            myco.AnthropicBackendConfig if self.protocol is MESSAGES else myco.OpenAIBackendConfig
        )
        return myco.GenerativeModelConfig(
            model=myco.ModelSpec(key="live", api_id=api_id, protocol=self.protocol, thinking=mode),
            backend_config=backend(
                base_url=self.server.base_url,
                max_output_tokens=100,
                effort=effort,
                extra_body=extra_body,
            ),
            tools=tools,
        )

    def model(self, **settings):
        """The model for `config(**settings)`."""
        return myco.new(self.config(**settings))
