"""Two ways to the fake provider. Both hold each request to its vendor's own validator too."""

from functools import cache
from urllib.parse import unquote, urlsplit

import mycomodel as myco
from mycomodel.protocols.probe import ProbeRequest
from mycomodel.testing.fake.engine import Engine
from mycomodel.testing.fake.servers import SERVERS
from mycomodel.testing.provider import config_at
from mycomodel.testing.script import Player
from tests.fuzz.endpoints import CONVERSE, GEMINI
from tests.protocols.converse.support import assert_botocore_accepts_body
from tests.protocols.gemini.support import assert_genai_accepts

ROOT = "http://127.0.0.1:9"


class Sender:
    """A call is an endpoint, a script, a history and options. `requests` holds the last one's."""

    def checked_request(self):
        """The request for a reply, which may have followed a probe."""
        request = self.requests[-1]
        assert [each.refusal for each in self.requests if each.refusal] == []
        if request.protocol is CONVERSE:
            assert_botocore_accepts_body(request.path, request.body)
        elif request.protocol is GEMINI:
            assert_genai_accepts(request.body)
        return request


class OverHttp(Sender):
    """As programs do it."""

    def __init__(self, provider, runner):
        self.provider, self.runner, self.requests = provider, runner, provider.requests

    def output(self, *call):
        return self.runner.run(self._generate(*call).output())

    def partial(self, events_read, *call):
        async def read(generation):
            async with generation:
                for _ in range(events_read):
                    if event := await anext(generation, None):
                        event.into_result()
                return generation.partial()

        return self.runner.run(read(self._generate(*call)))

    def _generate(self, endpoint, script, messages, options):
        protocol, server, api_id, thinking, *_ = endpoint
        self.requests.clear()
        self.provider.play(script)
        model = self.provider.model(protocol, api_id, server=server, thinking=thinking)
        return model.generate(messages, **options)


class InMemory(Sender):
    """The codec joined to the fake's engine, which costs much less."""

    def __init__(self):
        self.engine = Engine(Player(None), SERVERS["generic"])
        self.requests = self.engine.requests
        self.informed = {}

    def output(self, *call):
        return _accumulated(self._generate(*call)).finish()

    def partial(self, events_read, *call):
        return _accumulated(self._generate(*call)[:events_read]).partial()

    def _generate(self, endpoint, script, messages, options):
        self.requests.clear()
        self.engine.player = Player(script)
        request = (self.informed.get(endpoint) or _codec(endpoint)).request(messages, **options)
        if request.needs_probe:
            probe = ProbeRequest(request)
            self._post(probe)
            self.informed[endpoint] = probe.informed_codec()
            request = self.informed[endpoint].request(messages, **options)
        return self._post(request)

    def _post(self, request):
        path = unquote(urlsplit(request.url).path)
        answer = self.engine.answer(ROOT, path, request.headers(), request.body)
        decoder = request.decoder(answer.status, answer.headers)
        return decoder.feed(b"".join(answer.pieces)) + decoder.end()


@cache
def _codec(endpoint):
    url = f"{ROOT}/{endpoint.server}"
    return myco.Codec(config_at(url, *endpoint[:3], thinking=endpoint.thinking))


def _accumulated(events):
    reply = myco.MessageAccumulator()
    for event in events:
        reply.push(event.into_result())
    return reply
