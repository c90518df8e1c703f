"""What a JSON store does to a history, and histories that suffer most from it."""

import json
from decimal import Decimal

import mycomodel as myco
from mycomodel.testing import Turn
from mycomodel.testing.offline import reply_to

NUMBERS = [1.0, 1e22, 1e-7, -0.0, 2**63 + 1]
AWKWARD = {"zone": {"chunks": [1]}, "a\0": "\\u0000", "input": NUMBERS, "b": "\udc00"}


def as_jsonb(value):
    """Like Postgres, refuse NUL and lone surrogates, and rewrite keys and numbers."""
    if isinstance(value, dict):
        return {as_jsonb(key): as_jsonb(value[key]) for key in sorted(value, key=by_length)}
    if isinstance(value, list):
        return [as_jsonb(item) for item in value]
    if isinstance(value, float):
        return json.loads(format(Decimal(repr(value)) + 0, "f"))
    assert value is None or type(value) in (str, int, bool)
    assert not isinstance(value, str) or b"\0" not in value.encode()
    return value


def by_length(key):
    return len(key), key


def awkward_conversation(endpoint):
    """Three rounds with signed reasoning, whose signatures cover what a store would rewrite."""
    messages = [myco.UserMessage("NUL \0, half \ud83d, halves \ud83d\ude00, whole 😀")]
    for round in range(3):
        call = myco.ToolUse("weather", {"units": "C\0", "city": "Oslo", "at": NUMBERS})
        turn = Turn(myco.Thinking(f"Round {round}."), call)
        messages.append(reply_to(messages, endpoint, turn))
        messages.append(myco.ToolResults([myco.ToolResult("\0\x01 \udc80")]))
    return messages
