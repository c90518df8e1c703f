"""Options that only some models take. Each refusal says what to do instead."""

from typing import Any

from msgspec import UNSET, UnsetType

from mycomodel._util import json_text
from mycomodel.config import Dialect, Protocol, ThinkingMode
from mycomodel.errors import GenerateError
from mycomodel.protocols.encoding.thinking import ThinkingPlan


def check_forced_call(thinking: ThinkingPlan, dialect: Dialect) -> None:
    if dialect.forces_tools or (dialect.forces_tools_when_off and thinking.off_switch):
        return
    if dialect.forces_tools_when_off and dialect.thinking_off:
        raise GenerateError(
            "tool_choice cannot force a call while this model thinks; use the effort OFF, or 'auto'"
        )
    raise GenerateError(
        "tool_choice cannot force a call on this model; use 'auto', and ask for it in the prompt"
    )


def check_sampling(
    temperature: float | UnsetType,
    top_p: float | UnsetType,
    mode: ThinkingMode,
    thinking: ThinkingPlan,
    dialect: Dialect,
) -> None:
    if dialect.temperature_excludes_top_p and temperature is not UNSET and top_p is not UNSET:
        raise GenerateError("this model takes temperature or top_p, not both; leave one out")
    if temperature is not UNSET and temperature != 1:
        name = "temperature"
    elif top_p is not UNSET and top_p < dialect.least_top_p:
        name = "top_p"
    else:
        return
    if dialect.sampling == "always":
        return
    can_stop = dialect.thinking_off or not dialect.thinks_unasked
    if dialect.sampling == "never" or not can_stop:
        raise GenerateError(f"this model refuses or ignores {name}; leave the option out")
    is_asked_to_think = thinking.level or mode is not ThinkingMode.EFFORT
    if not thinking.declined and (is_asked_to_think or dialect.thinks_unasked):
        raise GenerateError(
            f"this model takes no {name} while it thinks; leave it out, or use the effort OFF"
        )


def prompt_for_schema(
    prompt: str, schema: dict[str, Any], dialect: Dialect, protocol: Protocol
) -> str:
    """The system prompt, with the output schema where the model would not otherwise see it."""
    if dialect.structured_output == "native":
        return prompt
    if dialect.structured_output == "none":
        raise GenerateError(
            f"this model has no output_schema on {dialect.provider} over {protocol}; use another"
            " model or protocol, or ask for the JSON in the prompt and check it with `parse`"
        )
    shown = json_text.encode(schema).decode()
    demand = f"Answer only with JSON that fits this JSON Schema:\n{shown}"
    return f"{prompt}\n\n{demand}" if prompt else demand
