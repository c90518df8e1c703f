"""Small helpers for driving the pure codec."""

import json

import mycomodel as myco
from mycomodel.protocols.registry import driver_for

ANTHROPIC, RESPONSES, COMPLETIONS = PROTOCOLS = tuple(myco.Protocol)[:3]
SSE = {"content-type": "text/event-stream"}
ASK = [myco.UserMessage("Hi")]
WEATHER = myco.ToolSpec(
    "weather", "Get the weather", {"type": "object", "properties": {"city": {"type": "string"}}}
)


def config(protocol, *, api_id="m", thinking="none", system_prompt="", tools=(), **backend):
    protocol = myco.Protocol(protocol)
    kind = driver_for(protocol).backend
    return myco.GenerativeModelConfig(
        myco.ModelSpec("key", api_id, protocol, thinking=thinking),
        kind(**{"base_url": "http://127.0.0.1:9/v1"} | backend),
        system_prompt,
        tools,
    )


def codec(protocol, **settings):
    return myco.Codec(config(protocol, **settings))


def sent(codec, history, **options):
    """The JSON body of a request."""
    return json.loads(codec.request(history, **options).body)


def decode(codec, chunks, *, history=ASK, status=200, headers=SSE, **options):
    """The events of a response, whose body is bytes or a list of chunks."""
    decoder = codec.request(history, **options).decoder(status, headers)
    chunks = [chunks] if isinstance(chunks, bytes) else chunks
    return [event for chunk in chunks for event in decoder.feed(chunk)] + decoder.end()


def outcome(events):
    """The output or the error, once the rules of every stream are seen to hold."""
    reply = myco.MessageAccumulator()
    *parts, last = events
    for part in parts:
        reply.push(part)
    assert not parts or isinstance(parts[0], myco.MessageStart)
    if isinstance(last, myco.GenerationFailure):
        assert (last.retryable, last.retry_after) == (last.cause.retryable, last.cause.retry_after)
        assert not any(isinstance(part, myco.TurnEnd) for part in parts)
        return last.cause
    assert isinstance(last, myco.TurnEnd)
    reply.push(last)
    return reply.finish()


def sse(*events):
    """A stream of events, each a JSON value or a string to send as it is."""
    return b"".join(
        f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
        for event in events
    )


def thinking_of(output):
    return "".join(block.text for block in output.content if isinstance(block, myco.Thinking))
