"""The fake's Chat Completions."""

from mycomodel.config import Protocol
from mycomodel.testing.fake.completions import rules
from mycomodel.testing.fake.completions.reply import ChatReply
from mycomodel.testing.fake.error_bodies import compatible_error
from mycomodel.testing.fake.wire import Wire, by_suffix

WIRE = Wire(
    protocol=Protocol.OPENAI_COMPLETIONS,
    target=by_suffix(generate="/chat/completions"),
    check=lambda request, _, server, notary: rules.check(request.body, server, notary),
    reply=ChatReply,
    error=compatible_error,
)
