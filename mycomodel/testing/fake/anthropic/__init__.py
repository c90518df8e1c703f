"""The fake's Anthropic Messages."""

from mycomodel.config import Protocol
from mycomodel.testing.fake.anthropic import hosts, rules
from mycomodel.testing.fake.anthropic.reply import MessagesReply
from mycomodel.testing.fake.error_bodies import anthropic_error
from mycomodel.testing.fake.request import Request
from mycomodel.testing.fake.seals import Chain, Notary
from mycomodel.testing.fake.servers import Server
from mycomodel.testing.fake.wire import Target, Wire, by_suffix

_DIRECT = by_suffix(generate="/v1/messages", count="/v1/messages/count_tokens")


def _check(request: Request, target: Target, server: Server, notary: Notary) -> Chain:
    body = request.body
    if server.local:  # These take their own fields beside the protocol's.
        body = {name: value for name, value in body.items() if name != "chat_template_kwargs"}
    body, headers = hosts.unwrapped(request, body)
    hosts.check(body, headers, server)
    return rules.check(body, headers, notary, counting=bool(target.query))


WIRE = Wire(
    protocol=Protocol.ANTHROPIC_MESSAGES,
    target=lambda path: _DIRECT(path) or hosts.vertex_target(path),
    check=_check,
    reply=MessagesReply,
    error=lambda _, error: (anthropic_error(error.status, error.message, error.code), {}),
    id_header="request-id",
)
