"""A whole protocol, with a framing of its own. The manual's recipe is this file."""

import msgspec

import mycomodel as myco
from mycomodel.protocols.decoding.reader import Reader
from mycomodel.protocols.driver import Driver, Route
from mycomodel.protocols.encoding.options import RequestRules
from mycomodel.protocols.encoding.turns import Spelling, UserTurn
from mycomodel.protocols.framing import Framing
from mycomodel.protocols.registry import register


class Body(msgspec.Struct):
    lines: list[str]
    heat: float | msgspec.UnsetType


class Event(msgspec.Struct):
    say: str = ""
    stop: str | None = None


class NulParser:  # Each payload ends in a NUL byte.
    rest = b""

    def feed(self, chunk):
        *payloads, self.rest = (self.rest + chunk).split(b"\0")
        return [(b"", payload) for payload in payloads]

    def flush(self):
        return [(b"", self.rest)] if self.rest else []


class ToyReader(Reader[Event]):
    event_type = Event

    def __init__(self, context):
        super().__init__(context)
        self.text = self.builder.block(myco.ContentKind.TEXT)

    def on_event(self, event):
        self.builder.add(self.text, event.say)
        if event.stop:
            self.stops.append(event.stop)
            self.terminated = True


def spell(turns, options):
    return [" ".join(t.content) if isinstance(t, UserTurn) else f"> {t.text}" for t in turns]


TOY = register(
    "toy",
    Driver(
        backend=myco.BackendConfig,
        rules=RequestRules(
            options=frozenset({"temperature"}), reserved_fields=frozenset({"lines"})
        ),
        route=Route(lambda base, options: f"{base}/talk"),
        key_header="toy-key",
        spelling=Spelling(
            spell=spell, takes_document=lambda *_: False, result_holds_media=lambda *_: False
        ),
        build_request=lambda options, talk: Body(talk.earlier + talk.recent, options.temperature),
        framing=Framing("application/x-toy", NulParser, opens_with_json=True),
        reader=ToyReader,
    ),
)
