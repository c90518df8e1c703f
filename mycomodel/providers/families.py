"""The rules of model families, which hold on top of their provider's."""

import re
from typing import Any, NamedTuple

from mycomodel.config import Dialect, Protocol, ThinkingMode
from mycomodel.providers.table import GEMINI_STAND_IN, GENERIC, levels

_LOW_TO_HIGH = levels("low medium high")
_KIMI_ID = "functions.{name}:{serial}"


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
    return _Family(models, changes, ("openai", "azure", GENERIC))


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
    _claude(r"[a-z]+-4[-.]6\b", efforts=levels("low medium high max")),
    _claude(r"[a-z]+-[5-9]", thinks_unasked=True),
    _claude(rf"((opus|sonnet)-5{_NO_MINOR}|haiku-5[-.]5\b)", thinking_off="disabled"),
    _claude(r"sonnet-5[-.]5\b", thinking_off="between_tools"),
    _claude(r"((opus|sonnet)-5[-.]5|(fable|mythos)-5[-.][1-9])\b", forces_tools=False),
    _gpt(r"^o[134]\b", efforts=_LOW_TO_HIGH),
    _gpt(r"^gpt-5(?!\.)", efforts=levels("minimal low medium high")),
    _gpt(r"^gpt-5\.1", efforts=levels("off low medium high")),
    _gpt(r"^gpt-(5\.[2-9]|[6-9])", efforts=levels("off low medium high xhigh")),
    _gpt(r"^gpt-(5\.[1-9]|[6-9])(?!.*(pro|codex|chat))", thinking_off="effort"),
    _Family(
        r"^gpt-(5\.[6-9]|[6-9])",
        {"efforts": levels("off low medium high xhigh max")},
        ("openai", "azure", GENERIC),
        Protocol.OPENAI_RESPONSES,
    ),
    _gpt(r"^gpt-(5\.1.*codex|5.*-pro)", efforts=_LOW_TO_HIGH),
    _gpt(r"^gpt-(5\.[2-9]|[6-9]).*codex", efforts=levels("low medium high xhigh")),
    _gpt(r"^gpt-(5\.[2-9]|[6-9]).*-pro", efforts=levels("medium high xhigh")),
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
    _chat(_MISTRAL, "azure", asks_for_usage=False, efforts=levels("off high")),
    _chat("kimi", call_id=_KIMI_ID),
    _chat("", "kimi", call_id=_KIMI_ID),
    _chat("kimi", GENERIC, reasoning_stand_in=" "),
    _chat("deepseek", GENERIC, reasoning_stand_in=""),
    _chat(r"gemini-[3-9]", GENERIC, signature_stand_in=GEMINI_STAND_IN),
    _chat(r"gemini-2\.5-flash", "gemini", thinking_off="effort"),
    _chat("^(?!.*(llama-4|vision|qwen(?!3-32b)))", "groq", reads_images=False),
)


def family_rules(server: str, api_id: str, protocol: Protocol) -> Dialect:
    changes: dict[str, Any] = {}
    for family in _FAMILIES:
        applies = family.protocol in (None, protocol) and server in (family.servers or (server,))
        if applies and re.search(family.models, api_id.lower()):
            changes |= family.changes
    return Dialect(**changes)
