"""What the fake signs, it takes back only unchanged, in place, and where it was issued."""

import pytest

from mycomodel import Thinking, ToolUse
from mycomodel.testing import Turn
from tests.support.raw_http import ask, refusal

MESSAGES, RESPONSES, CHAT = "anthropic-messages", "openai-responses", "openai-completions"
BOUND = "bound to a different conversation"
USER = {"role": "user", "content": "Go on"}
TOOLS = [{"name": name, "input_schema": {"type": "object"}} for name in "fg"]


def talk(provider, body, turns=3):
    """Add turns of thinking and text; the nth is then `body["messages"][2 * n + 1]`."""
    for _ in range(turns):
        provider.push(Turn(Thinking("Hm."), "Done."))
        content = ask(provider, MESSAGES, body)["content"]
        body["messages"] += [{"role": "assistant", "content": content}, dict(USER)]
    return body


def start(model="claude-opus-5-5"):
    thinking = {"type": "adaptive", "display": "summarized"}
    prompt = {"system": "Be brief.", "tools": list(TOOLS), "messages": [dict(USER)]}
    return {"model": model, "max_tokens": 99, "thinking": thinking, **prompt}


def forget(body, *turns):
    return [body["messages"][2 * turn + 1]["content"].pop(0) for turn in turns]


def as_marked_block(body):
    block = {"type": "text", "text": " Go on\n", "cache_control": {"type": "ephemeral"}}
    body["messages"][0]["content"] = [block]


@pytest.mark.parametrize(
    "change",
    [
        as_marked_block,
        lambda body: body["tools"].reverse(),
        lambda body: body.update(max_tokens=5, system=[{"type": "text", "text": "Be brief."}]),
        lambda body: body["messages"][-1].update(content="Something else"),
        lambda body: forget(body, 0),
        lambda body: forget(body, 1, 2),
        lambda body: forget(body, 0, 1, 2),
    ],
)
def test_what_a_signature_does_not_cover(provider, change):
    body = talk(provider, start())
    change(body)
    assert refusal(provider, MESSAGES, body) == ""


@pytest.mark.parametrize(
    "change",
    [
        lambda body: body.update(system="Be long."),
        lambda body: body["tools"].pop(),
        lambda body: body["messages"][2].update(content="Edited"),
        lambda body: body.update(messages=body["messages"][2:]),
        lambda body: body["messages"].insert(0, USER),
        lambda body: forget(body, 1),
    ],
)
@pytest.mark.parametrize(("model", "bound"), [("claude-opus-5-5", True), ("claude-opus-5", False)])
def test_what_it_covers_on_the_newest_models(provider, change, model, bound):
    body = talk(provider, start(model))
    change(body)
    found = refusal(provider, MESSAGES, body)
    assert BOUND in found if bound else found == ""


def test_putting_a_block_back_breaks_those_made_while_it_was_gone(provider):
    body = talk(provider, start(), turns=1)
    (block,) = forget(body, 0)
    talk(provider, body, turns=1)
    body["messages"][1]["content"].insert(0, block)
    assert BOUND in refusal(provider, MESSAGES, body)


@pytest.mark.parametrize("edit", [{"thinking": "Edited."}, {"signature": ""}, {"signature": "a.b"}])
def test_a_block_must_be_genuine_on_every_model(provider, edit):
    body = talk(provider, start("claude-opus-4-6"))
    body["messages"][1]["content"][0].update(edit)
    assert "Invalid `signature`" in refusal(provider, MESSAGES, body)


def test_a_signature_is_foreign_at_another_base_url(provider):
    body = talk(provider, start())
    assert "Invalid `signature`" in refusal(provider, MESSAGES, body, server="deepseek")


def test_newer_models_hide_thinking_unless_asked(provider):
    body = talk(provider, start() | {"thinking": {"type": "adaptive"}}, turns=2)
    assert body["messages"][1]["content"][0]["thinking"] == ""


@pytest.mark.parametrize("model", ["claude-opus-4-6", "claude-opus-5-5"])
def test_interleaved_thinking_keeps_its_place_and_its_ids(provider, model):
    provider.push(Turn(Thinking("A"), ToolUse("f", {}), Thinking("B"), ToolUse("g", {})))
    a, f, b, g = ask(provider, MESSAGES, start(model))["content"]

    def verdict(*blocks):
        results = [{"type": "tool_result", "tool_use_id": x["id"]} for x in blocks if "id" in x]
        turns = [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]
        return refusal(provider, MESSAGES, start(model) | {"messages": [USER, *turns]})

    assert verdict(a, f, b, g) == ""
    assert "cannot be modified" in verdict(a, b, f, g)
    assert (BOUND in verdict(a, f | {"id": "minted"}, b, g)) == (model == "claude-opus-5-5")


def test_encrypted_reasoning_and_item_ids(provider):
    provider.push(Turn(Thinking("Hm."), "Done."))
    thought, said = ask(provider, RESPONSES, {"model": "m", "input": "Hi"}, "openai")["output"]

    def verdict(*items, server="openai"):
        return refusal(provider, RESPONSES, {"model": "m", "input": [USER, *items, USER]}, server)

    def bare(item):
        return {name: value for name, value in item.items() if name != "id"}

    assert verdict(thought, said) == verdict(bare(thought), bare(said)) == verdict(bare(said)) == ""
    assert "required following item" in verdict(thought, bare(said))
    assert "required following item" in verdict(bare(thought))
    assert "without its required 'reasoning'" in verdict(said)
    assert "could not be verified" in verdict(thought | {"id": "rs_invented"}, said)
    assert "could not be verified" in verdict(thought, said, server="azure")


def test_xai_encrypts_reasoning_only_when_asked(provider):
    for include in ([], ["reasoning.encrypted_content"]):
        provider.push(Turn(Thinking("Hm."), "Done."))
        reply = ask(provider, RESPONSES, {"model": "m", "input": "Hi", "include": include}, "xai")
        assert ("encrypted_content" in reply["output"][0]) == bool(include)


def chat_round(provider, server, model):
    """A request that sends a turn of thinking and a call back, and that turn in it."""
    provider.push(Turn(Thinking("Hm."), ToolUse("f", {"a": 1})))
    body = {"model": model, "messages": [dict(USER)]}
    turn = ask(provider, CHAT, body, server)["choices"][0]["message"]
    result = {"role": "tool", "tool_call_id": turn["tool_calls"][0]["id"], "content": "2"}
    body["messages"] += [turn, result]
    assert refusal(provider, CHAT, body, server) == ""
    return body, turn


def test_claude_is_bound_behind_a_gateway_too(provider):
    body, _ = chat_round(provider, "openrouter", "anthropic/claude-opus-5.5")
    body["messages"][0]["content"] = "Edited"
    assert BOUND in refusal(provider, CHAT, body, "openrouter")


def test_geminis_signature_behind_a_gateway_names_its_call(provider):
    body, turn = chat_round(provider, "openrouter", "google/gemini-3-pro")
    turn["tool_calls"][0]["id"] = body["messages"][-1]["tool_call_id"] = "minted"
    assert "missing a thought_signature" in refusal(provider, CHAT, body, "openrouter")


def test_gemini_takes_its_own_signature_or_the_stand_in(provider):
    body, turn = chat_round(provider, "gemini", "gemini-3-pro")
    google = turn["tool_calls"][0]["extra_content"]["google"]
    assert [google["thought_signature"]] == provider.requests[0].issued
    google["thought_signature"] = "invented"
    assert "Corrupted" in refusal(provider, CHAT, body, "gemini")
    google["thought_signature"] = "skip_thought_signature_validator"
    assert refusal(provider, CHAT, body, "gemini") == ""
