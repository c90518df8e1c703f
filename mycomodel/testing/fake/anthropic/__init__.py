"""The fake's Anthropic Messages."""

from mycomodel.config import Protocol
from mycomodel.testing.fake.anthropic import rules
from mycomodel.testing.fake.anthropic.reply import MessagesReply
from mycomodel.testing.fake.error_bodies import anthropic_error
from mycomodel.testing.fake.wire import Wire, by_suffix

WIRE = Wire(
    protocol=Protocol.ANTHROPIC_MESSAGES,
    target=by_suffix(generate="/v1/messages", count="/v1/messages/count_tokens"),
    check=lambda request, target, _, notary: rules.check(
        request.body, request.headers, notary, counting=bool(target.query)
    ),
    reply=MessagesReply,
    error=lambda _, error: (anthropic_error(error.status, error.message, error.code), {}),
    id_header="request-id",
)
