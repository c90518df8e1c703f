"""Gemini's sources as citations. Its offsets count the UTF-8 bytes of the whole answer."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, TypeVar

import msgspec

from mycomodel.content import Citation
from mycomodel.parts import ContentKind
from mycomodel.protocols.decoding.builder import PartBuilder
from mycomodel_wire import gemini as wire

T = TypeVar("T")

Span = tuple[int, int]

_MOST_SEARCHES = 200  # Each reads the whole answer.


class Sources:
    """Gathers what each chunk adds, since an index counts the sources of all chunks."""

    def __init__(self) -> None:
        self.others: dict[str, Any] = {}
        """The rest of the grounding metadata, such as the searches that were run."""
        self._sources: list[wire.GroundingChunk | None] = []
        self._supports: list[wire.GroundingSupport] = []
        self._quotes: list[wire.Quote] = []

    def add(self, candidate: wire.Candidate) -> None:
        if isinstance(candidate.groundingMetadata, dict):
            given = dict(candidate.groundingMetadata)
            self._sources += _each(given.pop("groundingChunks", None), wire.GroundingChunk)
            supports = _each(given.pop("groundingSupports", None), wire.GroundingSupport)
            self._supports += filter(None, supports)
            self.others |= given
        if isinstance(quotes := candidate.citationMetadata, dict):
            listed = quotes.get("citationSources") or quotes.get("citations")
            self._quotes += filter(None, _each(listed, wire.Quote))

    def cite(self, builder: PartBuilder) -> None:
        """Give each text block the citations that fall on it."""
        if not (self._sources or self._quotes):
            return
        blocks = [block for block in builder.blocks if block.kind is ContentKind.TEXT]
        if not blocks:
            return
        texts = [builder.received(block) for block in blocks]
        starts = [0, *accumulate(map(len, texts))]
        for source, span in dict.fromkeys(self._placed("".join(texts))):
            if span is None:
                builder.cite(blocks[-1], source)
                continue
            start, end = span
            for place in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
                builder.count_block()  # Many spans over many blocks would multiply.
                first, last = max(start - starts[place], 0), min(end, starts[place + 1])
                within = {"start_index": first, "end_index": last - starts[place]}
                builder.cite(blocks[place], msgspec.structs.replace(source, **within))

    def _placed(self, answer: str) -> Iterator[tuple[Citation, Span | None]]:
        segments = [support.segment or wire.Segment() for support in self._supports]
        spans = _Spans(answer, [*segments, *self._quotes])
        citations = dict(enumerate(map(_citation, self._sources)))
        unused = dict(citations)
        for support, segment in zip(self._supports, segments, strict=True):
            span = spans.of(segment, segment.text)
            for index in support.groundingChunkIndices or ():
                unused.pop(index, None)
                if source := citations.get(index):
                    yield source, span
        yield from ((source, None) for source in unused.values() if source)
        for quote in self._quotes:
            if quote.uri or quote.title:
                yield Citation(url=quote.uri, title=quote.title), spans.of(quote, None)


class _Spans:
    """Turns offsets in bytes into offsets in characters, in one pass over the answer."""

    def __init__(self, answer: str, places: list[wire.Segment | wire.Quote]) -> None:
        self._answer = answer
        self._searches = 0
        self._characters: dict[int, int] = {}
        data, done, count = answer.encode(errors="replace"), 0, 0
        for offset in sorted({at or 0 for p in places for at in (p.startIndex, p.endIndex)}):
            is_inside_character = 0 <= offset < len(data) and data[offset] & 0xC0 == 0x80
            if 0 <= offset <= len(data) and not is_inside_character:
                count += len(data[done:offset].decode())
                self._characters[offset], done = count, offset

    def of(self, place: wire.Segment | wire.Quote, text: str | None) -> Span | None:
        """The offsets are at times wrong, so the text that they are said to span wins."""
        start = self._characters.get(place.startIndex or 0)
        if not text:
            end = self._characters.get(place.endIndex or 0)
            return (start, end) if start is not None and end and start < end else None
        if start is None or not self._answer.startswith(text, start):
            self._searches += 1
            start = self._nearest(text, start or 0) if self._searches <= _MOST_SEARCHES else None
        return None if start is None else (start, start + len(text))

    def _nearest(self, text: str, to: int) -> int | None:
        found = self._answer.find(text, to), self._answer.rfind(text, 0, to + len(text))
        return min((at for at in found if at >= 0), key=lambda at: abs(at - to), default=None)


def _each(values: object, into: type[T]) -> Iterator[T | None]:
    """An odd entry never costs the reply."""
    for value in values if isinstance(values, list) else ():
        try:
            yield msgspec.convert(value, into, strict=False)
        except (msgspec.ValidationError, UnicodeError):
            yield None


def _citation(source: wire.GroundingChunk | None) -> Citation | None:
    match source:
        case wire.GroundingChunk(web=wire.WebSource() as web):
            return Citation(url=web.uri, title=web.title)
        case wire.GroundingChunk(retrievedContext=wire.RetrievedSource() as found):
            return Citation(
                url=found.uri, title=found.title, cited_text=found.text, file_id=found.documentName
            )
        case wire.GroundingChunk(maps=wire.MapsSource() as place):
            return Citation(url=place.uri, title=place.title, cited_text=place.text)
        case wire.GroundingChunk(image=wire.ImageSource() as image):
            return Citation(url=image.sourceUri, title=image.title)
    return None
