"""The request that asks a server about its model, with no I/O."""

from functools import partial

from msgspec.structs import replace

from mycomodel._util import json_text
from mycomodel.config import Dialect
from mycomodel.protocols.codec import Codec, Request
from mycomodel.protocols.decoding.probing import ProbeReader
from mycomodel.protocols.driver import Body
from mycomodel.protocols.template import RequestTemplate


class ProbeRequest(Request):
    """Send it in place of a request that `needs_probe`, and decode its response as usual. Then
    encode that call, and later ones, with `informed_codec()`. Provisional.
    """

    def __init__(self, guess: Request) -> None:
        codec, options = guess._codec, guess._template.options
        if not (probe := codec.endpoint.probe):
            raise ValueError("this request needs no probe")
        template = RequestTemplate(codec.endpoint, codec.driver, probe.route, options)
        super().__init__(codec, template, json_text.encode(probe.body(options)))
        self._probe = probe
        self._found: Dialect | None = None
        self._framing = replace(self._framing, opens_with_json=False)  # The answer is no stream.
        self._reader = partial(ProbeReader, take=self._take)

    def informed_codec(self) -> Codec:
        """A codec that follows the answer, and needs no probe."""
        if self._found is None:
            raise RuntimeError("the probe has had no answer")
        return Codec(self.config, probed=self._found)

    def _take(self, answer: Body) -> None:
        self._found = self._probe.read(answer)
