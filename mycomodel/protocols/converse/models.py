"""What follows from the model that a call is for."""

from mycomodel.config import ThinkingMode
from mycomodel.errors import GenerateError
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.providers.converse import Family, family_of, parse_model_id


def family(options: ResolvedOptions) -> Family:
    return family_of(options.spec.base_model or options.spec.api_id)


def binds_thinking(options: ResolvedOptions) -> bool:
    """Whether signatures may cover all before them. Those of a model with a budget do not."""
    model = family(options)
    has_budget = options.dialect.thinking_mode is ThinkingMode.BUDGET
    return model.may_be_claude or (model.is_claude and not has_budget)


def takes_tool_blocks(options: ResolvedOptions) -> bool:
    """If not, past calls go as text: a stub tool would be refused, or would cost the stream."""
    model = family(options)
    return bool(options.tools) or (model.takes_tools and model.streams_tools)


def unsupported(options: ResolvedOptions, what: str) -> GenerateError:
    spec = options.spec
    if parse_model_id(spec.base_model or spec.api_id).vendor:
        return GenerateError(f"this model has no {what} over {spec.protocol}")
    return GenerateError(
        f"{what} depends on the model's family, which this id does not show; give base_model"
    )
