"""The protocols, and the ways to ask for thinking."""

from enum import StrEnum

_registered: dict[object, "Protocol"] = {}


class Protocol(StrEnum):
    """A wire protocol. `Protocol(name)` also finds one whose driver you have registered."""

    ANTHROPIC_MESSAGES = "anthropic-messages"
    OPENAI_RESPONSES = "openai-responses"
    OPENAI_COMPLETIONS = "openai-completions"
    OLLAMA_CHAT = "ollama-chat"
    GEMINI_GENERATE_CONTENT = "gemini-generate-content"
    BEDROCK_CONVERSE = "bedrock-converse"

    @classmethod
    def _missing_(cls, value: object) -> "Protocol | None":
        return _registered.get(value)


def declare_protocol(name: str) -> Protocol:
    """A value of `Protocol` for a driver from outside this library."""
    member = str.__new__(Protocol, name)
    member._name_, member._value_ = name.upper().replace("-", "_"), name
    return _registered.setdefault(name, member)


class ThinkingMode(StrEnum):
    """How a model is asked to think."""

    NONE = "none"
    """Ask for no thinking, whatever the effort."""
    ADAPTIVE = "adaptive"
    """Anthropic, from Claude 4.6: the model decides, guided by the effort."""
    BUDGET = "budget"
    """Anthropic, up to Claude 4.6: the effort becomes a number of tokens."""
    EFFORT = "effort"
    """The OpenAI protocols."""


class Effort(StrEnum):
    """How hard to think. It is sent as the nearest level that the endpoint has."""

    OFF = "off"
    MINIMAL = "minimal"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    XHIGH = "xhigh"
    MAX = "max"
