"""How servers and model families depart from their protocol. Translators read only this."""

import re
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from mycomodel.config import Effort, Protocol, ThinkingMode

ANTHROPIC_OLD_VERSION = "2023-06-01"


def _levels(names: str) -> tuple[Effort, ...]:
    return tuple(map(Effort, names.split()))


class Dialect(Struct, frozen=True, kw_only=True):
    """How one server or model family departs from its protocol. Provisional.

    The defaults are what most compatible servers accept.
    """

    key_header: str | None = None
    """The header for an API key, where it is not the protocol's own."""
    max_request_bytes: int | None = None
    """The largest body that the server takes."""
    reads_images: bool = True
    reads_documents: bool = True
    forces_tools: bool = True
    """Whether `tool_choice` may demand a call while the model thinks."""
    efforts: tuple[Effort, ...] | None = None
    """The levels that exist, where they are not the protocol's own; empty if it never thinks."""
    thinking_off: Literal["effort", "disabled", "between_tools"] | None = None
    """How thinking is known to be switched off: by the effort `none`, or by a thinking type."""
    signs_thinking: bool = False
    """The model is Claude: its thinking goes back only with a signature."""

    # Anthropic Messages.
    anthropic_version: str = ANTHROPIC_OLD_VERSION
    default_output_tokens: int = 32_000
    thinking_mode: ThinkingMode = ThinkingMode.BUDGET
    """The mode that `connect` picks."""
    thinks_unasked: bool = False
    shares_reasoning: bool = False
    """One model's thinking may be sent to another on the same server."""

    # Responses.
    encrypts_reasoning: bool = True
    least_output_tokens: int = 1
    calls_last: bool = False
    """Nothing may stand between the calls of one turn."""

    # Chat Completions.
    limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    asks_for_usage: bool = True
    nests_effort: bool = False
    """The effort goes in `reasoning.effort`."""
    reasons_with_tools: bool = True
    alternates: bool = False
    """The user speaks first, and never directly after a tool."""
    call_id: str = "c{serial:08d}"
    """The format of minted ids, given the call's `serial` number and its tool's `name`."""
    reasoning_stand_in: str | None = None
    """The `reasoning_content` of a turn that has none."""
    signature_stand_in: str | None = None
    """The thought signature of a turn's first call, if it has none."""

    def nearest_effort(self, effort: Effort, protocol: Protocol) -> Effort:
        """The closest level that exists; the higher of two. Only `OFF` can become `OFF`."""
        levels, usual = self.efforts or (), _PROTOCOL_EFFORTS[protocol]
        if protocol is Protocol.ANTHROPIC_MESSAGES:  # It has no word for any other level.
            levels = tuple(level for level in levels if level in usual)
        levels = levels or usual
        if effort in levels:
            return effort
        rank = list(Effort).index
        candidates = (level for level in reversed(levels) if level is not Effort.OFF)
        return min(candidates, key=lambda level: abs(rank(level) - rank(effort)), default=effort)


_PROTOCOL_EFFORTS = {
    Protocol.ANTHROPIC_MESSAGES: _levels("low medium high xhigh max"),
    Protocol.OPENAI_RESPONSES: tuple(Effort),
    Protocol.OPENAI_COMPLETIONS: _levels("off minimal low medium high xhigh"),
}
_LOW_TO_HIGH = _levels("low medium high")
_KIMI_ID = "functions.{name}:{serial}"
_GEMINI_STAND_IN = "skip_thought_signature_validator"
UNKNOWN = "generic"

# A server's name: the pattern of its hosts, and its dialect.
SERVERS: dict[str, tuple[str, Dialect]] = {
    UNKNOWN: ("", Dialect()),
    "anthropic": (
        r"api\.anthropic\.com",
        Dialect(
            anthropic_version="2026-10-21",
            max_request_bytes=32 * 1024 * 1024,
            signs_thinking=True,
            shares_reasoning=True,
            thinking_mode=ThinkingMode.ADAPTIVE,
        ),
    ),
    "openai": (r"(\w+\.)?api\.openai\.com", Dialect(limit_field="max_completion_tokens")),
    "azure": (
        r".+\.(openai|services\.ai|cognitiveservices)\.azure\.com",
        Dialect(limit_field="max_completion_tokens", key_header="api-key"),
    ),
    "gemini": (
        r"generativelanguage\.googleapis\.com",
        Dialect(efforts=_levels("minimal low medium high"), signature_stand_in=_GEMINI_STAND_IN),
    ),
    "openrouter": (r"(\w+\.)?openrouter\.ai", Dialect(nests_effort=True)),
    "deepseek": (
        r"api\.deepseek\.com",
        Dialect(
            efforts=_levels("low high max"),
            thinking_off="disabled",
            forces_tools=False,
            reads_images=False,
            reads_documents=False,
            calls_last=True,
            reasoning_stand_in="",
        ),
    ),
    "groq": (r"api\.groq\.com", Dialect(efforts=_LOW_TO_HIGH)),
    "mistral": (
        r"(api|codestral)\.mistral\.ai",
        Dialect(efforts=_levels("off high"), asks_for_usage=False, alternates=True),
    ),
    "xai": (r"([\w-]+\.)?api\.x\.ai", Dialect(efforts=_LOW_TO_HIGH)),
    "together": (r"api\.together\.(xyz|ai)", Dialect(efforts=_LOW_TO_HIGH)),
    "cerebras": (r"api\.cerebras\.ai", Dialect(efforts=_levels("off low medium high"))),
    "kimi": (
        r"api\.moonshot\.(ai|cn)|api\.kimi\.com",
        Dialect(
            efforts=_LOW_TO_HIGH,
            thinking_off="disabled",
            forces_tools=False,
            reasoning_stand_in=" ",
        ),
    ),
    "zai": (r"api\.z\.ai|open\.bigmodel\.cn", Dialect(thinking_off="disabled")),
    "ollama": (
        r"ollama\.com",
        Dialect(efforts=_levels("off low medium high"), thinking_off="effort"),
    ),
    "llamacpp": ("", Dialect(alternates=True)),
    "vllm": ("", Dialect(alternates=True)),
    "lmstudio": ("", Dialect(alternates=True)),
}


class _Family(NamedTuple):
    """What changes for the models that match; on some servers or one protocol only, if given."""

    models: str
    changes: dict[str, Any]
    servers: tuple[str, ...] = ()
    protocol: Protocol | None = None


def _claude(models: str, **changes: Any) -> _Family:
    return _Family(f"{_CLAUDE}-{models}", changes, protocol=Protocol.ANTHROPIC_MESSAGES)


def _chat(models: str, *servers: str, **changes: Any) -> _Family:
    return _Family(models, changes, servers, Protocol.OPENAI_COMPLETIONS)


def _gpt(models: str, **changes: Any) -> _Family:
    # An unknown host is most often a gateway that passes requests on as they are.
    return _Family(models, changes, ("openai", "azure", UNKNOWN))


_CLAUDE = r"^(?!.*(distill|qwen|llama|gemma)).*claude"  # Not an open model named after it.
_NO_MINOR = r"(?![-.][1-9]\b)"  # "opus-5" or "opus-5-20261001", but not "opus-5-5".
_MISTRAL = r"(mi[sx]|magis|minis|codes|devs|pix|vox)tral"
_GPT_3_OR_4 = r"^(ft:|chat)?gpt-[34]"
_GPT_5_4_ON = r"gpt-(5\.[4-9]|[6-9])"

# Every row that matches applies, in this order.
_FAMILIES = (
    _Family(_CLAUDE, {"signs_thinking": True}),
    _claude("", thinking_mode=ThinkingMode.ADAPTIVE),
    _claude(r"[a-z]+-(4[-.][5-9]\b|[5-9])", default_output_tokens=64_000),
    _claude(
        rf"(3|4([-.][15])?-[a-z]|[a-z]+-4([-.][15]\b|{_NO_MINOR}))",
        thinking_mode=ThinkingMode.BUDGET,
    ),
    _claude(r"3(?![-.]7)", default_output_tokens=4096),
    _claude(r"[a-z]+-4[-.]6\b", efforts=_levels("low medium high max")),
    _claude(r"[a-z]+-[5-9]", thinks_unasked=True),
    _claude(rf"((opus|sonnet)-5{_NO_MINOR}|haiku-5[-.]5\b)", thinking_off="disabled"),
    _claude(r"sonnet-5[-.]5\b", thinking_off="between_tools"),
    _claude(r"((opus|sonnet)-5[-.]5|(fable|mythos)-5[-.][1-9])\b", forces_tools=False),
    _gpt(r"^o[134]\b", efforts=_LOW_TO_HIGH),
    _gpt(r"^gpt-5(?!\.)", efforts=_levels("minimal low medium high")),
    _gpt(r"^gpt-5\.1", efforts=_levels("off low medium high")),
    _gpt(r"^gpt-(5\.[2-9]|[6-9])", efforts=_levels("off low medium high xhigh")),
    _gpt(r"^gpt-(5\.[1-9]|[6-9])(?!.*(pro|codex|chat))", thinking_off="effort"),
    _Family(
        r"^gpt-(5\.[6-9]|[6-9])",
        {"efforts": _levels("off low medium high xhigh max")},
        ("openai", "azure", UNKNOWN),
        Protocol.OPENAI_RESPONSES,
    ),
    _gpt(r"^gpt-(5\.1.*codex|5.*-pro)", efforts=_LOW_TO_HIGH),
    _gpt(r"^gpt-(5\.[2-9]|[6-9]).*codex", efforts=_levels("low medium high xhigh")),
    _gpt(r"^gpt-(5\.[2-9]|[6-9]).*-pro", efforts=_levels("medium high xhigh")),
    _gpt(_GPT_3_OR_4, efforts=()),
    _Family(_GPT_3_OR_4, {"encrypts_reasoning": False}, ("openai", "azure")),
    _Family("", {"least_output_tokens": 16}, ("openai", "azure"), Protocol.OPENAI_RESPONSES),
    _Family("gpt-oss|grok", {"efforts": _LOW_TO_HIGH}),
    _Family("grok.*non-reasoning", {"efforts": ()}),
    _chat("llama", "groq", "cerebras", efforts=()),
    _chat("qwen", "groq", thinking_off="effort"),
    _chat(_GPT_5_4_ON, "openai", "azure", reasons_with_tools=False),
    _chat("", "azure", "groq", "cerebras", reads_documents=False),
    _chat(_MISTRAL, alternates=True, limit_field="max_tokens"),
    _chat(_MISTRAL, "azure", asks_for_usage=False, efforts=_levels("off high")),
    _chat("kimi", call_id=_KIMI_ID),
    _chat("", "kimi", call_id=_KIMI_ID),
    _chat("kimi", UNKNOWN, reasoning_stand_in=" "),
    _chat("deepseek", UNKNOWN, reasoning_stand_in=""),
    _chat(r"gemini-[3-9]", UNKNOWN, signature_stand_in=_GEMINI_STAND_IN),
    _chat(r"gemini-2\.5-flash", "gemini", thinking_off="effort"),
    _chat("^(?!.*(llama-4|vision|qwen(?!3-32b)))", "groq", reads_images=False),
)


def server_at(host: str) -> str:
    """The name of the server at a host."""
    known = (name for name, (hosts, _) in SERVERS.items() if hosts and re.fullmatch(hosts, host))
    return next(known, UNKNOWN)


def dialect_for(server: str, api_id: str, protocol: Protocol) -> Dialect:
    """The dialect of a model on a named server."""
    changes: dict[str, Any] = {}
    for family in _FAMILIES:
        applies = family.protocol in (None, protocol) and server in (family.servers or (server,))
        if applies and re.search(family.models, api_id.lower()):
            changes |= family.changes
    return replace(SERVERS[server][1], **changes)
