"""The output items that are not the answer: the work of the provider's own tools."""

from collections.abc import Iterable
from typing import Any

from mycomodel.messages import Piece
from mycomodel.protocols.decoding.values import require_storable, unsupported_output
from mycomodel.tools import ProviderTool, Tool

# The client must answer these, unless their output follows in the same response.
_FOR_THE_CLIENT = frozenset(
    {"apply_patch_call", "computer_call", "custom_tool_call", "local_shell_call", "shell_call"}
)
_OTHER_HOSTED = frozenset(
    {"mcp_list_tools", "compaction", "program", "additional_tools", "configuration_update"}
    | {"current_time_reminder", "reasoning_deadline"}
)


class HostedItem:
    __slots__ = ("is_done", "latest")

    def __init__(self, latest: dict[str, Any]) -> None:
        self.latest = latest
        self.is_done = False

    def piece(self) -> Piece | None:
        """It goes back in its place, since OpenAI checks later reasoning against it."""
        if not self.is_done:
            return None
        state = {name: value for name, value in self.latest.items() if name != "id"}
        return Piece("server_result", state=require_storable(state))


def is_hosted(tag: object) -> bool:
    if not isinstance(tag, str):
        return False
    return tag in _OTHER_HOSTED or tag.endswith(("_call", "_output", "_request"))


def require_none_for_the_client(items: list[HostedItem], tools: Iterable[Tool]) -> None:
    offered = {tool.definition.get("type") for tool in tools if type(tool) is ProviderTool}
    # xAI reports its own tools as custom calls.
    ran_on_server = "x_search" in offered and "custom" not in offered
    described = [item.latest for item in items]
    answered = {str(each.get("call_id")) for each in described if each["type"].endswith("_output")}
    for item in described:
        tag, call_id = item["type"], item.get("call_id")
        if item.get("execution") == "server" or (ran_on_server and tag == "custom_tool_call"):
            continue
        awaits_output = tag in _FOR_THE_CLIENT or (tag.endswith("_call") and call_id)
        if tag.endswith("_request") or (awaits_output and str(call_id) not in answered):
            raise unsupported_output(f"a {tag}, which the client must answer")
