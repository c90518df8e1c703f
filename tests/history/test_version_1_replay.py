"""Histories that the first release stored, each with signed thinking in five turns."""

import json
from pathlib import Path

import pytest

from mycomodel import AssistantMessage, history
from mycomodel.testing import Turn
from mycomodel.testing.offline import ENDPOINTS, _codec, reply_to
from tests.history.stores import as_jsonb

STORED = dict(zip(("messages", "responses", "chat"), ENDPOINTS, strict=False))


def signatures(state):
    found = [state.get(name) for name in ("signature", "encrypted_content")]
    return [*filter(None, found), *(each["signature"] for each in state.get("details", ()))]


@pytest.mark.parametrize("name", STORED)
@pytest.mark.parametrize("stored_again", [False, True])
def test_every_signature_still_goes_back(name, stored_again):
    messages = history.loads(Path(__file__).with_name(f"version-1-{name}.json").read_bytes())
    if stored_again:
        messages = history.loads(json.dumps(as_jsonb(json.loads(history.dumps(messages)))))
    turns = [message for message in messages if isinstance(message, AssistantMessage)]
    signed = [each for turn in turns for p in turn.replay.layout for each in signatures(p.state)]
    body = json.dumps(json.loads(_codec(STORED[name]).request(messages).body))
    assert len(signed) == 5
    assert [each for each in signed if each not in body] == []
    # The fake checks each signature against what stands before it.
    assert reply_to(messages, STORED[name], Turn("Welcome.")).content[0].text == "Welcome."
