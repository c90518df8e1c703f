"""The fake's OpenAI Responses."""

from mycomodel.config import Protocol
from mycomodel.testing.fake.error_bodies import compatible_error
from mycomodel.testing.fake.request import Request
from mycomodel.testing.fake.responses import rules
from mycomodel.testing.fake.responses.reply import ResponsesReply
from mycomodel.testing.fake.seals import Chain, Notary
from mycomodel.testing.fake.servers import Server
from mycomodel.testing.fake.wire import Target, Wire, by_suffix


def _check(request: Request, target: Target, server: Server, notary: Notary) -> Chain:
    rules.check(request.body, server, notary, counting=bool(target.query))
    return Chain(notary, None, ())


WIRE = Wire(
    protocol=Protocol.OPENAI_RESPONSES,
    target=by_suffix(generate="/responses", count="/responses/input_tokens"),
    check=_check,
    reply=ResponsesReply,
    error=compatible_error,
    answer_query=lambda _, __, tokens: {"object": "response.input_tokens", "input_tokens": tokens},
)
