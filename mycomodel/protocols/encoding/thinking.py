"""Whether and how a model is asked to think, resolved once for each call."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET, Struct

from mycomodel.config import Dialect, Effort, ThinkingMode
from mycomodel.errors import GenerateError

_RANK = {effort: rank for rank, effort in enumerate(Effort)}


class ThinkingPlan(Struct, frozen=True, kw_only=True):
    declined: bool = True
    """The caller wants no thinking, or the model cannot be asked for any."""
    off_switch: str | None = None
    """How to switch thinking off, if it is declined and the model has a way."""
    level: Effort | None = None
    """The model's nearest level to the one asked for; `None` leaves it to the provider."""


def plan_thinking(
    mode: ThinkingMode,
    effort: Effort | None,
    dialect: Dialect,
    usual_levels: Sequence[Effort],
    has_other_levels: bool,
) -> ThinkingPlan:
    declined = mode is ThinkingMode.NONE or effort is Effort.OFF or dialect.efforts == ()
    if not declined and mode is dialect.refused_thinking_mode:
        raise GenerateError(
            f"this model has no {mode.name} thinking; use ThinkingMode.{dialect.thinking_mode.name}"
        )
    level = None
    has_levels = dialect.efforts not in ((), (Effort.OFF,))
    if mode is not ThinkingMode.NONE and effort and (has_levels or (declined and dialect.efforts)):
        own = [each for each in dialect.efforts or () if has_other_levels or each in usual_levels]
        level = nearest_level(effort, own or usual_levels)
    off_switch = dialect.thinking_off if declined else None
    return ThinkingPlan(declined=declined, off_switch=off_switch, level=level)


def nearest_level(effort: Effort, levels: Sequence[Effort]) -> Effort:
    """The closest of the levels; the higher of two. Only `OFF` can become `OFF`."""
    if effort in levels:
        return effort
    candidates = (level for level in reversed(levels) if level is not Effort.OFF)
    return min(candidates, key=lambda level: abs(_RANK[level] - _RANK[effort]), default=effort)


def openai_effort(plan: ThinkingPlan) -> Any:
    """The value of `reasoning_effort`, where switching thinking off is a level too; or `UNSET`."""
    if plan.off_switch or plan.level is Effort.OFF:
        return "none"
    return plan.level.value if plan.level else UNSET
