"""OpenRouter's `reasoning_details`, which stream as fragments and go back as whole entries."""

from typing import Any

from mycomodel.protocols.decoding.reader import kept

_TEXT_FIELDS = {"reasoning.text": "text", "reasoning.summary": "summary"}


class Details:
    def __init__(self) -> None:
        self._entries: list[tuple[dict[str, Any], str | None, list[str]]] = []

    def take(self, fragment: dict[str, Any]) -> str:
        """Add a fragment. Returns its visible text."""
        field = _TEXT_FIELDS.get(str(fragment.get("type")))
        text = fragment.get(field) if field else None
        text = text if isinstance(text, str) else ""
        if field and self._continues_last(fragment, text):
            entry, _, pieces = self._entries[-1]
            entry.update({name: value for name, value in fragment.items() if value})
            pieces.append(text)
        else:
            self._entries.append((fragment, field, [text]))
        return text

    def entries(self) -> list[dict[str, Any]]:
        return [
            kept({**entry, field: "".join(pieces)} if field else entry)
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
