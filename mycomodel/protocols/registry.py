"""The driver of each protocol. One is imported when it is first needed."""

from importlib import import_module
from typing import Any

from mycomodel.config import Protocol
from mycomodel.config.enums import declare_protocol
from mycomodel.protocols.driver import Driver

_PACKAGES = {
    Protocol.ANTHROPIC_MESSAGES: "anthropic",
    Protocol.OPENAI_RESPONSES: "responses",
    Protocol.OPENAI_COMPLETIONS: "completions",
    Protocol.OLLAMA_CHAT: "ollama",
    Protocol.GEMINI_GENERATE_CONTENT: "gemini",
    Protocol.BEDROCK_CONVERSE: "converse",
}
_drivers: dict[Protocol, Driver] = {}


def register(name: str, driver: Driver) -> Protocol:
    """Add a protocol of your own, for `ModelSpec.protocol`. Provisional."""
    if name in _PACKAGES:
        raise ValueError(f"{name} is a built-in protocol")
    protocol = declare_protocol(name)
    _drivers[protocol] = driver
    return protocol


def driver_for(protocol: Protocol) -> Driver:
    if protocol not in _drivers:
        _drivers[protocol] = import_module(f"{__package__}.{_PACKAGES[protocol]}").DRIVER
    return _drivers[protocol]


def protocol_of(event: Any) -> Protocol | None:
    """The protocol that a reply or a first event is in, if it shows."""
    return next((p for p in _PACKAGES | _drivers if driver_for(p).recognises(event)), None)
