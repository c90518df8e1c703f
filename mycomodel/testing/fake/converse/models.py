"""Bedrock Converse: the habits of each model, by its id."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from mycomodel.testing.fake.families import claude

_EVERY_KIND = ("text", "image", "document")


@dataclass(frozen=True, kw_only=True)
class Habits:
    """The defaults describe the newer open models."""

    reasoning: Literal["signed", "redacted", "unsigned"] = "unsigned"
    fields: tuple[str, ...] | None = ()
    """What `additionalModelRequestFields` may hold; `None` for anything."""
    cache_in: tuple[str, ...] = ()
    assistant_may_start: bool = False
    system: bool = True
    tools: bool = True
    streams_tools: bool = True
    tool_choice: bool = True
    status: bool = True
    in_results: tuple[str, ...] = ()
    beside_results: tuple[str, ...] = _EVERY_KIND
    documents: bool = True
    video: bool = False
    s3: bool = False
    sampling: bool = True
    stop_sequences: bool = False
    structured_output: bool = True
    server_tools: bool = False
    call_ids: str = r"[a-zA-Z0-9_.:-]{1,64}"


_ANYTHING = Habits(
    reasoning="signed",
    fields=None,
    cache_in=("system", "tools", "messages"),
    assistant_may_start=True,
    in_results=("image", "document"),
    video=True,
    s3=True,
    stop_sequences=True,
    server_tools=True,
)
"""For an id that does not show its model, such as the ARN of an application's profile."""

_OLDER = {"stop_sequences": True, "structured_output": False}
_ALONE = {**_OLDER, "beside_results": ()}
_MISTRAL = {"call_ids": "[a-zA-Z0-9]{9}"}
_FRONTIER = {"reasoning": "redacted", "fields": ("reasoning",), "sampling": False}
_NOVA = {
    **_OLDER,
    "cache_in": ("system", "messages"),
    "in_results": ("image",),
    "video": True,
    "s3": True,
    "server_tools": True,
}
_LLAMA = {**_ALONE, "streams_tools": False, "tool_choice": False}

# The first row that matches applies.
_ROWS: dict[str, dict[str, Any]] = {
    r"amazon\.nova-[2-9]": {**_NOVA, "fields": ("inferenceConfig", "reasoningConfig")},
    r"amazon\.nova": {**_NOVA, "fields": ("inferenceConfig",)},
    r"amazon\.titan|mistral\.(mistral-7b|mixtral)": {**_OLDER, "tools": False, "system": False},
    r"meta\.llama(2|3-\d+b)|deepseek\.r1|anthropic\.claude-(v|instant)": {**_OLDER, "tools": False},
    r"meta\.llama3": _LLAMA,
    r"meta\.": {**_LLAMA, "in_results": ("image", "document")},
    r"mistral\.pixtral": {
        **_ALONE,
        **_MISTRAL,
        "streams_tools": False,
        "in_results": ("document",),
    },
    r"mistral\.mistral-(large|small)-24": {**_ALONE, **_MISTRAL, "streams_tools": False},
    r"mistral\.": {**_MISTRAL},
    r"writer\.": {**_ALONE, "status": False},
    r"cohere\.|ai21\.": {**_OLDER},
    r"openai\.gpt-oss|deepseek\.|zai\.": {"fields": ("reasoning_effort",)},
    r"openai\.": {**_FRONTIER, "documents": False},
    r"xai\.": {**_FRONTIER},
    r"qwen\.": {"fields": ("reasoning_config",)},
    r"moonshot(ai)?\.|minimax\.|google\.|nvidia\.": {},
}


def habits_of(model: str) -> Habits:
    if found := claude(model):
        return Habits(
            reasoning="signed",
            fields=None,  # The rules of Messages check them.
            cache_in=_ANYTHING.cache_in if found.version >= (3, 7) else (),
            assistant_may_start=True,
            in_results=("image", "document"),
            beside_results=("text", "image"),
            stop_sequences=True,
            structured_output=found.version >= (4, 5) and found.line != "fable",
        )
    rows = (row for pattern, row in _ROWS.items() if re.search(pattern, model))
    return _ANYTHING if (row := next(rows, None)) is None else Habits(**row)
