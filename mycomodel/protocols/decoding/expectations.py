"""What a request asked for, which its reply is held to."""

from msgspec import Struct

from mycomodel.protocols.decoding.stop_reasons import StopReasons
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.tools import ProviderTool, ToolSpec


class Expectations(Struct, frozen=True, kw_only=True):
    stop_reasons: StopReasons
    output_limit: int | None = None
    stop_sequences: tuple[str, ...] = ()
    least_input_tokens: int = 0
    """Fewer show that the server dropped a part of the prompt."""
    forbids_calls: bool = False
    requires_a_call: bool = False
    only_tool: str | None = None
    allows_parallel_calls: bool = True


def expectations_of(options: ResolvedOptions, stop_reasons: StopReasons) -> Expectations:
    choice = None if "tool_choice" in options.extra_body else options.promised_choice
    # A tool that the provider runs also meets "required", and need not show.
    required = choice == "required" and not any(type(t) is ProviderTool for t in options.tools)
    return Expectations(
        stop_reasons=stop_reasons,
        output_limit=options.output_limit,
        stop_sequences=tuple(options.stop_sequences or ()),
        forbids_calls=choice == "none",
        requires_a_call=required or isinstance(choice, ToolSpec),
        allows_parallel_calls=options.parallel_tool_calls is not False,
        only_tool=choice.name if isinstance(choice, ToolSpec) else None,
    )
