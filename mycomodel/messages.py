"""The messages of a history. Result *j* answers call *j* of the assistant message before it."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, overload

from msgspec.structs import force_setattr

from mycomodel._util import media
from mycomodel._util.type_checks import require, require_each, require_member
from mycomodel.content import Content, Document, Image, Text, Value

T = TypeVar("T")

_BINARY = bytes | bytearray | memoryview


class TurnEndReason(StrEnum):
    """Why a turn ended. To decide whether to run tools, look at `tool_uses` instead."""

    END_TURN = "end_turn"
    MAX_TOKENS = "max_tokens"
    TOOL_USE = "tool_use"
    PAUSED = "paused"
    OTHER = "other"


class ToolUse(Value, frozen=True):
    """A complete call of a tool. `input` is a JSON object."""

    name: str
    input: dict[str, Any]

    def __post_init__(self) -> None:
        require(self, "name", str)
        require(self, "input", dict)

    @overload
    def parse(self, into: type[T]) -> T: ...  # type: ignore[overload-overlap]

    @overload
    def parse(self, into: Callable[..., object]) -> dict[str, Any]: ...

    def parse(self, into: object) -> object:
        """The input as a type, or as keyword arguments: `function(**call.parse(function))`.

        Raises `ParseError`, worded to be sent back to the model.
        """
        from mycomodel.typed import parse_input

        return parse_input(self.name, self.input, into)


class ToolResult(Value, frozen=True):
    """The answer to one call."""

    content: tuple[Content, ...]
    is_error: bool = False

    if TYPE_CHECKING:

        def __init__(self, content: str | Iterable[Content], is_error: bool = False) -> None: ...

    def __post_init__(self) -> None:
        _keep_content(self)
        require(self, "is_error", bool)

    @classmethod
    def from_mcp(cls, result: object) -> Self:
        """What an MCP server answered: an object of the `mcp` package, or a dict.

        Text, images, PDFs, sound and video are kept. A note stands in for other binary data.
        """
        from mycomodel.typed.mcp import read_result

        blocks, is_error = read_result(result)
        return cls([Text(b) if isinstance(b, str) else _file_block(*b) for b in blocks], is_error)

    @classmethod
    def from_value(cls, value: object) -> Self:
        """What a function returned: a string as it is, an exception as an error, the rest as JSON.

        Content blocks, and the bytes of a media file, stay media, alone or in a list.
        Raises `TypeError` for a value that has no JSON form.
        """
        if isinstance(value, ToolResult):
            return cls(value.content, value.is_error)
        if isinstance(value, BaseException):
            return cls(_error_text(value), is_error=True)
        if isinstance(value, list | tuple) and any(isinstance(v, Content | _BINARY) for v in value):
            return cls(map(_value_block, value))
        return cls([_value_block(value)])


class Piece(Value, frozen=True):
    """One block of a turn as the provider laid it out.

    `refs` points into the turn's `tool_uses` for a call and into its `content` otherwise.
    `id` is kept only where other state depends on it. `state` is in the protocol's own terms.
    """

    kind: Literal["text", "reasoning", "call", "server_call", "server_result"]
    refs: tuple[int, ...] = ()
    id: str | None = None
    state: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies an empty default)


class Replay(Value, frozen=True):
    """What a provider needs to be given its own turn back. Treat it as opaque.

    It is used only for the endpoint that made it, and only while the turn is unedited.
    """

    origin: str
    """A digest of the protocol, the endpoint and the model."""
    digest: str
    """A digest of the turn's content, its calls and `layout`."""
    layout: tuple[Piece, ...]
    prefix: str | None = None
    """A digest of what was sent before the turn, if its signatures depend on that."""
    continues: str | None = None
    """A digest of the unfinished turns that this one goes on from."""

    def __repr__(self) -> str:
        return f"<Replay {self.digest[:8]}>"

    def into_result(self) -> "Replay":
        """This part; only a failure raises."""
        return self

    def to_builtins(self) -> dict[str, Any]:
        """JSON-ready values. The contents are for the provider alone, so they are left out."""
        return {"type": "replay", "digest": self.digest}


class UserMessage(Value, frozen=True, tag="user", weakref=True):
    """What the user says. A `str` is one `Text`."""

    content: tuple[Content, ...]

    if TYPE_CHECKING:

        def __init__(self, content: str | Iterable[Content]) -> None: ...

    def __post_init__(self) -> None:
        _keep_content(self)


class AssistantMessage(Value, frozen=True, tag="assistant", weakref=True):
    """One turn of the model. It is valid everywhere with or without its `replay`."""

    content: tuple[Content, ...]
    tool_uses: tuple[ToolUse, ...] = ()
    turn_end_reason: TurnEndReason | None = None
    replay: Replay | None = None

    if TYPE_CHECKING:

        def __init__(
            self,
            content: str | Iterable[Content],
            tool_uses: Iterable[ToolUse] = (),
            turn_end_reason: TurnEndReason | None = None,
            replay: Replay | None = None,
        ) -> None: ...

    def __post_init__(self) -> None:
        _keep_content(self)
        require_each(self, "tool_uses", ToolUse)
        require(self, "replay", Replay | None)
        if self.turn_end_reason is not None:
            require_member(self, "turn_end_reason", TurnEndReason)

    @property
    def text(self) -> str:
        """All text blocks, joined with nothing."""
        return "".join([block.text for block in self.content if isinstance(block, Text)])


class ToolResults(Value, frozen=True, tag="tool_results", weakref=True):
    """One result for each call of the message before, in the order of the calls."""

    tool_use_results: tuple[ToolResult, ...]

    if TYPE_CHECKING:

        def __init__(self, tool_use_results: Iterable[ToolResult]) -> None: ...

    def __post_init__(self) -> None:
        require_each(self, "tool_use_results", ToolResult)


Message = UserMessage | AssistantMessage | ToolResults
"""One entry of a history."""


def _error_text(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):  # Its own message only counts what it holds.
        return "\n".join(map(_error_text, error.exceptions))
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _value_block(value: object) -> Content:
    from mycomodel.typed.values import to_text

    if isinstance(value, Content):
        return value
    if not isinstance(value, _BINARY):
        return Text(to_text(value))
    value = bytes(value)
    if media_type := media.sniff(value):
        return _file_block(value, media_type)
    try:
        return Text(value.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise TypeError("the bytes are not a known kind of media, nor UTF-8 text") from None


def _file_block(data: bytes, media_type: str, name: str | None = None) -> Image | Document:
    if media_type.startswith("image/"):
        return Image.from_bytes(data, media_type)
    return Document.from_bytes(data, name or None, media_type)


def _keep_content(owner: UserMessage | AssistantMessage | ToolResult) -> None:
    given: object = owner.content
    if isinstance(given, str):
        force_setattr(owner, "content", (Text(given),))
    else:
        require_each(owner, "content", Content)
