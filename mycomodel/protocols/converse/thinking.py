"""How each family is asked to think, and the output limit that this needs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from mycomodel.config import Effort, ThinkingMode
from mycomodel.errors import GenerateError
from mycomodel.protocols.converse.models import family, unsupported
from mycomodel.protocols.converse.turns import arrange_turns
from mycomodel.protocols.encoding.model_limits import check_sampling
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.thinking import openai_effort, plan_thinking
from mycomodel.protocols.encoding.turns import Conversation, Turn

# Bedrock reserves the limit from the rate limit, and takes a missing one as the model's maximum.
_LIMIT, _LIMIT_TO_THINK, _LIMIT_TO_THINK_HARD = 8192, 16_384, 32_000
_HARD = (Effort.HIGH, Effort.XHIGH, Effort.MAX)


class ThinkingSettings(NamedTuple):
    model_fields: dict[str, Any]
    max_tokens: int | UnsetType


def thinking_settings(options: ResolvedOptions, turns: Sequence[Turn]) -> ThinkingSettings:
    plan, field = options.thinking, family(options).thinking_field
    limit = options.output_limit or _default_limit(options)
    level = None if plan.declined else plan.level
    if field == "thinking":
        return ThinkingSettings(_claude_fields(options, turns, limit), limit)
    if field is None:
        if level:
            raise unsupported(options, "effort")
        return ThinkingSettings({}, limit)
    if field == "reasoningConfig":
        config = {"type": "enabled", "maxReasoningEffort": level}
        is_unlimited = level is Effort.HIGH
        if is_unlimited and options.output_limit:
            raise GenerateError(
                "this model takes no max_output_tokens at its highest effort; leave it out, or"
                " use the effort MEDIUM"
            )
        return ThinkingSettings({field: config} if level else {}, UNSET if is_unlimited else limit)
    if (effort := openai_effort(plan)) is UNSET:
        return ThinkingSettings({}, limit)
    return ThinkingSettings({field: {"effort": effort} if field == "reasoning" else effort}, limit)


def _default_limit(options: ResolvedOptions) -> int:
    if not options.thinking.declined:
        limit = _LIMIT_TO_THINK_HARD if options.thinking.level in _HARD else _LIMIT_TO_THINK
    else:
        limit = _LIMIT
    dialect = options.dialect
    fallback = None if dialect.caps_output else family(options).max_output_tokens
    half_window = (dialect.context_window_tokens or 0) // 2  # The prompt needs room too.
    return min(filter(None, (limit, dialect.max_output_tokens, fallback, half_window)))


def _claude_fields(options: ResolvedOptions, turns: Sequence[Turn], limit: int) -> dict[str, Any]:
    """The thinking fields of the Messages request that Bedrock passes on."""
    from mycomodel.protocols.anthropic import DRIVER as MESSAGES  # Only Claude needs it.

    rules, dialect = MESSAGES.rules, options.dialect
    thinks = options.spec.thinking is not ThinkingMode.NONE
    mode = dialect.thinking_mode if thinks else ThinkingMode.NONE
    plan = plan_thinking(mode, options.effort, dialect, rules.efforts, rules.has_other_efforts)
    check_sampling(options.temperature, options.top_p, mode, plan, dialect)
    settings = replace(
        options,
        spec=replace(options.spec, thinking=mode),
        thinking=plan,
        max_output_tokens=limit,
        tools=(),
        output_schema=None,
    )
    arranged = list(arrange_turns(turns, options)) if mode is ThinkingMode.BUDGET else []
    request = MESSAGES.build_request(settings, Conversation(arranged, [], [], None, None))
    fields = {name: getattr(request, name) for name in ("thinking", "output_config")}
    return {name: value for name, value in fields.items() if value is not UNSET}
