"""The output items of a response, and how an event finds its own.

Servers disagree on what names an item: one gives no index, one gives all calls the same index,
and one changes the id from event to event. So the id is tried first, and then the index.
"""

from collections.abc import Sequence

from mycomodel.parts import ContentKind
from mycomodel.protocols.decoding.builder import Block
from mycomodel_wire import responses as wire


class Item:
    """An output item. `latest` is its newest description on the wire."""

    __slots__ = ("block", "id", "is_done", "latest", "parts", "summaries")

    def __init__(self, latest: wire.Item, block: Block) -> None:
        self.latest = latest
        self.id = latest.id
        self.block = block
        self.summaries: dict[int, Block] = {}
        self.parts: dict[int, str] = {}
        """The final text of each content part, from its `done` event."""
        self.is_done = False

    @property
    def is_open_message(self) -> bool:
        return self.block.kind is ContentKind.TEXT and not self.is_done


class ItemIndex:
    """The items of one kind."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self._by_id: dict[object, Item] = {}
        self._by_index: dict[object, Item] = {}

    def add(self, item: Item, index: object) -> None:
        self.items.append(item)
        self._by_index[index] = item
        for id in _ids(item.latest):
            self._by_id[id] = item

    def for_delta(self, id: object, index: object) -> Item | None:
        item = self._by_index.get(index)
        if item and item.id == id:
            return item
        newest = self.items[-1] if self.items and not isinstance(index, int) else None
        return self._by_id.get(id) or item or newest

    def repeated(self, described: wire.Item, index: object) -> Item | None:
        """The item that an announcement has made before, if any."""
        item = self._by_index.get(index)
        return item if item and _ids(described)[:1] == _ids(item.latest)[:1] != [] else None

    def for_done(self, described: wire.Item, index: object) -> Item | None:
        """The item that a final description belongs to; `None` if it was never announced."""
        at_index = self._by_index.get(index)
        if at_index and at_index.is_done:
            at_index = None
        if at_index and at_index.id and at_index.id == described.id:
            return at_index
        named = self._named(described)
        return named if named and not (named.is_done and at_index) else at_index

    def for_output(self, described: Sequence[wire.Item]) -> list[Item | None]:
        """The items that the terminal event lists: by id, and the rest in order."""
        unclaimed = dict.fromkeys(self.items)
        found: list[Item | None] = []
        for entry in described:
            item = self._named(entry)
            found.append(item if item in unclaimed else None)
            if item:
                unclaimed.pop(item, None)
        rest = iter(unclaimed)
        return [item or next(rest, None) for item in found]

    def _named(self, described: wire.Item) -> Item | None:
        return next(filter(None, map(self._by_id.get, _ids(described))), None)


def _ids(described: wire.Item) -> list[str]:
    return [*filter(None, (getattr(described, "call_id", None), described.id))]
