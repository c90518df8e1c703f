"""What the server said besides the reply: ids, headers, log probabilities, and the cost."""

import json
import sys
from decimal import Decimal

import pytest

import mycomodel as myco
from mycomodel.testing import Cut, FakeProvider, Turn
from tests.support import (
    ANTHROPIC,
    ASK,
    COMPLETIONS,
    PROTOCOLS,
    RESPONSES,
    WEATHER,
    codec,
    decode,
    outcome,
    sent,
    sse,
)
from tests.support.replies import CHAT
from tests.support.streams import anthropic, chat, message, responses, text

TOKEN = "sk-" + "zq7Kx" * 8
ENTRY = {"token": "Hi", "logprob": -0.5, "top_logprobs": [{"token": "Yo", "logprob": -2}]}


def test_the_response_is_kept_and_holds_no_secret():
    usage = {"prompt_tokens": 5, "completion_tokens": 1, "queue_time": 0.1, "note": TOKEN}
    last = CHAT.choice({}, finish_reason="stop") | {"id": "cmpl-1", "usage": usage}
    body = sse(CHAT.delta("Hi"), last | {"system_fingerprint": "fp_1", "echo": TOKEN}, "[DONE]")
    headers = {"X-RateLimit-Remaining": "9", "Set-Cookie": "a=b", "x-request-id": TOKEN}
    output = outcome(
        decode(codec(COMPLETIONS, auth_token=TOKEN, dialect="groq"), body, headers=headers)
    )
    response = output.response
    assert (response.id, response.provider, output.request_id) == ("cmpl-1", "groq", "***")
    assert response.headers == {"x-ratelimit-remaining": "9", "x-request-id": "***"}
    assert response.raw_usage == usage | {"note": "***"}
    assert response.metadata == {"system_fingerprint": "fp_1", "echo": "***"}


def test_an_error_keeps_its_headers_code_and_body_without_secrets():
    said = {
        "error": {"message": f"Slow down, {TOKEN}", "type": "tokens", "code": "rate_limit_exceeded"}
    }
    events = decode(
        codec(COMPLETIONS), json.dumps(said).encode(), status=429, headers={"Retry-After": "2"}
    )
    assert (outcome(events).code, outcome(events).body) == ("rate_limit_exceeded", said)
    request = codec(COMPLETIONS).request(ASK, headers={"X-Api-Key": TOKEN})
    decoder = request.decoder(429, {"Retry-After": "2", "x-echo": TOKEN})
    error = outcome(decoder.feed(json.dumps(said).encode()) + decoder.end())
    assert request.headers()["x-api-key"] == TOKEN
    assert error.headers == {"retry-after": "2", "x-echo": "***"}
    assert "zq7Kx" not in repr([error, vars(error)])


def test_redaction_leaves_the_models_text_and_ordinary_values_alone():
    settings = {
        "auth_token": "ollama",
        "headers": {"X-Title": "Acme"},
        "base_url": "http://127.0.0.1:9/v1?api-version=preview",
    }
    body = sse(CHAT.delta("Run ollama for Acme"), {"error": "Acme has no o1-preview"})
    error = outcome(decode(codec(COMPLETIONS, **settings), body))
    assert error.partial_text == "Run ollama for Acme"
    assert "Acme has no o1-preview" in str(error)


@pytest.mark.parametrize("protocol", myco.Protocol)
async def test_every_protocol_tells_of_its_response(protocol):
    with FakeProvider() as provider:
        response = (await provider.model(protocol).generate(ASK).output()).response
    assert response.raw_usage
    assert "content-type" in response.headers
    assert response.id or protocol in ("ollama-chat", "bedrock-converse")  # They give none.


def test_logprobs_come_only_when_asked_for():
    said = message("Hi")
    said["content"][0]["logprobs"] = [ENTRY]
    chunk = CHAT.choice({"content": "Hi"}, logprobs={"content": [ENTRY]})
    expected = (myco.TokenLogprob("Hi", -0.5, (myco.TokenLogprob("Yo", -2.0),)),)
    for protocol, body in (
        (RESPONSES, responses(said, output=[said])),
        (COMPLETIONS, sse(chunk, *CHAT.end())),
    ):
        assert sent(codec(protocol), ASK, logprobs=1)["top_logprobs"] == 1
        assert outcome(decode(codec(protocol), body, logprobs=1)).logprobs == expected
        assert outcome(decode(codec(protocol), body)).logprobs is None


@pytest.mark.parametrize(
    ("protocol", "option"),
    [
        (ANTHROPIC, {"seed": 1}),
        (ANTHROPIC, {"logprobs": 0}),
        (RESPONSES, {"seed": 1}),
        (RESPONSES, {"cache": "1h"}),
    ],
)
def test_a_protocol_that_lacks_an_option_says_so(protocol, option):
    with pytest.raises(myco.GenerateError, match=f"{protocol} has no {min(option)}"):
        sent(codec(protocol), ASK, **option)


def test_the_new_options_on_the_wire():
    body = sent(codec(COMPLETIONS, tools=[WEATHER]), ASK, seed=0, parallel_tool_calls=False)
    assert (body["seed"], body["parallel_tool_calls"]) == (0, False)
    assert sent(codec(COMPLETIONS, dialect="mistral"), ASK, seed=3)["random_seed"] == 3
    claude = codec(ANTHROPIC, system_prompt="Be brief.", tools=[WEATHER])
    assert sent(claude, ASK, parallel_tool_calls=False)["tool_choice"]["disable_parallel_tool_use"]
    assert json.dumps(sent(claude, ASK, cache="1h")).count('"ttl": "1h"') == 2
    assert "cache_control" not in json.dumps(sent(claude, ASK, cache="off"))
    with pytest.raises(myco.GenerateError, match="no line break"):
        sent(claude, ASK, headers={"x-user": "a\r\nb: c"})


def test_any_option_can_be_a_default():
    model = myco.connect(
        "vllm", "m", temperature=0.2, stop_sequences=iter(["."]), tool_choice="none"
    )
    pure = myco.Codec(model.config)
    assert (sent(pure, ASK)["temperature"], sent(pure, ASK)["stop"]) == (0.2, ["."])
    assert (
        sent(pure, ASK, temperature=1, tools=[WEATHER]).items()
        >= {"temperature": 1, "tool_choice": "none"}.items()
    )


def test_usage_adds_up():
    one, two = myco.TokenUsage(1, 2, 3, 4, 5), myco.TokenUsage(10, 20, 30, 40, 50)
    assert one + two == sum([one, two]) == myco.TokenUsage(11, 22, 33, 44, 55)


def cost(dialect, served, usage, api_id="asked"):
    body = chat({"content": "Hi"}, usage={"prompt_tokens": 1000, "completion_tokens": 100} | usage)
    body = body.replace(b'"served"', json.dumps(served).encode())
    return outcome(decode(codec(COMPLETIONS, dialect=dialect, api_id=api_id), body)).cost()


@pytest.mark.parametrize(
    ("usage", "dollars"),
    [
        ({"cost": 0.0125}, "0.0125"),
        ({"cost": 0}, "0"),
        (
            {"cost": 0.001, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.02}},
            "0.021",
        ),
        ({"cost": {"total_cost": 0.006}}, "0.006"),
        ({"cost_in_usd_ticks": 3515000}, "0.0003515"),
    ],
)
def test_the_providers_own_price_comes_first(usage, dollars):
    assert cost("openrouter", "openai/gpt-4o", usage) == Decimal(dollars)


def test_a_listed_price_is_that_of_the_model_that_answered():
    # GPT-4o costs $2.50 for a million tokens in, half of that from the cache, and $10 out.
    cached = {"prompt_tokens_details": {"cached_tokens": 400}}
    assert cost("openai", "gpt-4o-2024-08-06", cached, "gpt-4o-mini") == Decimal("0.003")
    assert cost("openai", "a-new-model", {}, "gpt-4o") is None
    assert cost("vllm", "gpt-4o", {}) is None


def test_cache_writes_cost_more_for_an_hour():
    def price(**more):
        usage = {
            "input_tokens": 0,
            "output_tokens": 0,
            "cache_creation_input_tokens": 10**5,
            **more,
        }
        body = anthropic(text("Hi"), usage=usage).replace(b"served", b"claude-haiku-4-5")
        return outcome(decode(codec(ANTHROPIC, dialect="anthropic"), body)).cost()

    assert price() == Decimal("0.125")
    assert price(cache_creation={"ephemeral_1h_input_tokens": 10**5}) == Decimal("0.2")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "genai_prices", None)
    with pytest.raises(ImportError, match=r"mycomodel\[cost\]"):
        cost("openai", "gpt-4o", {})


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_every_event_is_json_with_a_type(protocol):
    cited = myco.Text("So", [myco.Citation(url="https://example.com/")])
    with FakeProvider(
        [Turn(myco.Thinking("Hm."), cited, myco.ToolUse("f", {"a": 1})), Cut()]
    ) as provider:
        model = provider.model(protocol, thinking="effort" if protocol != ANTHROPIC else "adaptive")
        events = [event.to_builtins() for _ in range(2) async for event in model.generate(ASK)]
    assert json.loads(json.dumps(events, allow_nan=False)) == events
    assert {"type": "text_delta", "index": 1, "delta": "So"} in events
    assert {event["type"] for event in events} >= {
        "message_start",
        "citation_delta",
        "replay",
        "turn_end",
    }
    assert (
        events[-1].items()
        >= {"type": "generation_failure", "error": "NetworkError", "retryable": True}.items()
    )


@pytest.mark.parametrize(("name", "is_priced"), [("deepseek-r1:8b", False), ("gpt-4o", True)])
def test_an_unknown_host_has_list_prices_only_for_closed_models(name, is_priced):
    response = myco.ResponseInfo(provider="generic")
    usage, reason = myco.TokenUsage(1000, 100), myco.TurnEndReason.END_TURN
    output = myco.GenerateOutput((), (), reason, usage, model=name, response=response)
    assert (output.cost() is not None) == is_priced


def test_the_first_and_last_parts_compare_without_their_bookkeeping():
    first, same = myco.MessageStart("m"), myco.MessageStart("m", usage=myco.TokenUsage(1, 1))
    assert (first == same, first != same, first != myco.MessageStart("n")) == (True, False, True)
