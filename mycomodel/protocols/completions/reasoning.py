"""Reasoning, which each server streams in fields of its own and wants back in the same ones."""

from typing import Any

from msgspec import UNSET

from mycomodel.messages import Piece
from mycomodel.parts import ContentKind
from mycomodel.protocols.decoding.builder import PartBuilder
from mycomodel.protocols.decoding.values import require_storable
from mycomodel_wire import completions as wire

_TEXT_FIELDS = {"reasoning.text": "text", "reasoning.summary": "summary", "thinking": "thinking"}


class ReasoningReader:
    def __init__(self, builder: PartBuilder) -> None:
        self._builder = builder
        self._block = builder.block(ContentKind.THINKING)
        self._field: str | None = None
        self._details = _Entries()  # OpenRouter.
        self._thinking_blocks = _Entries()  # litellm's proxy.
        self._opaque: list[str] = []  # Copilot.
        self._signatures: list[str] = []  # Databricks.

    def take(self, delta: wire.Delta) -> None:
        """Some servers fill several of these fields alike; the text is taken once."""
        listed = ""
        if delta.reasoning_details:
            listed = "".join(map(self._details.take, delta.reasoning_details))
        if delta.thinking_blocks:
            listed = "".join(map(self._thinking_blocks.take, delta.thinking_blocks)) or listed
        if delta.reasoning_opaque:
            self._opaque.append(delta.reasoning_opaque)
        if delta.reasoning_content:
            self._add("reasoning_content", delta.reasoning_content)
        elif delta.reasoning:
            self._add("reasoning", delta.reasoning)
        elif delta.reasoning_text:
            self._add("reasoning_text", delta.reasoning_text)
        elif not self._field:
            self._builder.add(self._block, listed)

    def take_part(self, part: wire.Part) -> None:
        """Take reasoning that stands in `content`: Mistral's `thinking`, or Databricks'."""
        if part.type != "reasoning":
            thoughts = part.thinking if isinstance(part.thinking, list) else []
            own = part.thinking if isinstance(part.thinking, str) else ""
            self._add("content", own + "".join([thought.text or "" for thought in thoughts]))
        elif part.summary:
            self._add("summary_part", "".join([thought.text or "" for thought in part.summary]))
            self._signatures += [each.signature for each in part.summary if each.signature]
        else:
            self._add("text_part", part.text or "")

    @property
    def is_empty(self) -> bool:
        return not self._block.pieces

    def piece(self) -> Piece | None:
        state: dict[str, Any] = {
            "details": self._details.whole(),
            "field": self._block.refs and self._field,
            "thinking_blocks": self._thinking_blocks.whole(),
            "opaque": self._opaque and self._opaque[-1],
            "signature": "".join(self._signatures),
        }
        state = {name: value for name, value in state.items() if value}
        return Piece("reasoning", self._block.refs, state=state) if state else None

    def _add(self, field: str, text: str) -> None:
        self._field = field
        self._builder.add(self._block, text)


def is_signed_by_claude(state: dict[str, Any], model_is_claude: bool) -> bool:
    if any(
        entry.get("signature") or entry.get("data") for entry in state.get("thinking_blocks", ())
    ):
        return True
    return (model_is_claude and "signature" in state) or any(
        (entry.get("signature") or entry.get("data"))
        and (model_is_claude or str(entry.get("format")).startswith("anthropic"))
        for entry in state.get("details", ())
    )


def add_reasoning(
    message: wire.AssistantMessage, state: dict[str, Any], thought: str, text: str
) -> None:
    """Put a turn's reasoning back in the fields that it came in."""
    message.reasoning_details = state.get("details", UNSET)
    message.thinking_blocks = state.get("thinking_blocks", UNSET)
    message.reasoning_opaque = state.get("opaque", UNSET)
    answer = [wire.TextPart(text=text)] if text else []
    match "summary_part" if "signature" in state else state.get("field"):
        case "reasoning_content":
            message.reasoning_content = thought
        case "reasoning" if not message.reasoning_details:
            message.reasoning = thought
        case "reasoning_text":
            message.reasoning_text = thought
        case "content":
            message.content = [wire.ThinkingPart(thinking=[wire.TextPart(text=thought)]), *answer]
        case "summary_part":
            summary = wire.SummaryText(text=thought, signature=state.get("signature", UNSET))
            message.content = [wire.ReasoningPart(summary=[summary]), *answer]
        case "text_part":
            message.content = [wire.ReasoningPart(text=thought), *answer]


class _Entries:
    """A list whose entries stream as fragments and go back whole."""

    def __init__(self) -> None:
        self._entries: list[tuple[dict[str, Any], str | None, list[str]]] = []

    def take(self, fragment: dict[str, Any]) -> str:
        """Add a fragment. Returns its new visible text."""
        field = _TEXT_FIELDS.get(str(fragment.get("type")))
        text = fragment.get(field) if field else None
        text = text if isinstance(text, str) else ""
        if field and self._continues_last(fragment, text):
            entry, _, pieces = self._entries[-1]
            if fragment.get("signature") and field == "thinking" and text == "".join(pieces):
                text = ""  # The signed block, sent again in full.
            entry.update({name: value for name, value in fragment.items() if value})
            pieces.append(text)
        else:
            self._entries.append((fragment, field, [text]))
        return text

    def whole(self) -> list[dict[str, Any]]:
        return [
            require_storable({**entry, field: "".join(pieces)} if field else entry)
            for entry, field, pieces in self._entries
        ]

    def _continues_last(self, fragment: dict[str, Any], text: str) -> bool:
        if not self._entries:
            return False
        last = self._entries[-1][0]
        # A signature closes its entry.
        if last.get("signature") and (text or fragment.get("signature")):
            return False
        return last.get("type") == fragment["type"] and last.get("index") == fragment.get("index")
