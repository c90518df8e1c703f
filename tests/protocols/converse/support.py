"""Models, streams and the outside checker for the tests of Converse."""

import json
from functools import cache
from urllib.parse import urlsplit

import botocore.session
from botocore.validate import ParamValidator

import mycomodel as myco
from mycomodel.testing.fake.converse.frames import event_frame
from mycomodel.testing.fake.engine import Engine
from mycomodel.testing.fake.servers import SERVERS
from mycomodel.testing.script import Player
from tests import support

CONVERSE = myco.Protocol.BEDROCK_CONVERSE
EVENT_STREAM = {"content-type": "application/vnd.amazon.eventstream"}
PNG = myco.Image(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
PDF = "JVBERi0xLjQKJSVFT0YK"

CLAUDE = "global.anthropic.claude-opus-5-5"
BUDGET_CLAUDE = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
NOVA = "us.amazon.nova-2-lite-v1:0"
LLAMA = "us.meta.llama4-maverick-17b-instruct-v1:0"
GPT = "global.openai.gpt-6-sol"
TITAN = "amazon.titan-text-express-v1"
PROFILE = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2c3"
MODELS = (
    *(CLAUDE, BUDGET_CLAUDE, NOVA, LLAMA, GPT, TITAN, PROFILE),
    "us.anthropic.claude-sonnet-4-6",
    "anthropic.claude-3-haiku-20240307-v1:0",
    "us.amazon.nova-pro-v1:0",
    "us.mistral.pixtral-large-2502-v1:0",
    "mistral.mistral-large-3-675b-instruct",
    "us.writer.palmyra-x5-v1:0",
    "openai.gpt-oss-120b-1:0",
    "us.xai.grok-4.6",
    "us.deepseek.r1-v1:0",
    "deepseek.v3.2",
    "qwen.qwen3-32b-v1:0",
    "zai.glm-5",
    "moonshotai.kimi-k2.5",
)


@cache
def codec(api_id=CLAUDE, thinking="effort", base_model=None):
    spec = myco.ModelSpec("key", api_id, CONVERSE, thinking=thinking, base_model=base_model)
    backend = myco.BedrockBackendConfig(base_url="http://127.0.0.1:9", dialect="bedrock")
    return myco.Codec(myco.GenerativeModelConfig(spec, backend))


def decode(body, api_id=CLAUDE, **settings):
    return support.decode(codec(api_id), body, **{"headers": EVENT_STREAM} | settings)


def result_of(body, api_id=CLAUDE, **settings):
    return support.outcome(decode(body, api_id, **settings))


def delta(index=0, **delta):
    return {"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}}


def start(index=0, **start):
    return {"contentBlockStart": {"contentBlockIndex": index, "start": start}}


def stop(index=0):
    return {"contentBlockStop": {"contentBlockIndex": index}}


def stream(*events, reason="end_turn", **metadata):
    metadata = {"usage": {"inputTokens": 3, "outputTokens": 2}} | metadata
    ending = [{"messageStop": {"stopReason": reason}}, {"metadata": metadata}]
    return b"".join(map(event_frame, [{"messageStart": {"role": "assistant"}}, *events, *ending]))


@cache
def _input_shape(operation):
    service = botocore.session.Session().get_service_model("bedrock-runtime")
    return service.operation_model(operation).input_shape


def assert_botocore_accepts(request):
    assert_botocore_accepts_body(request.url, json.loads(request.body))


def assert_botocore_accepts_body(url, body):
    operation = url.rpartition("/")[2].title().replace("-", "")
    parameters = {"modelId": "m", **body}
    report = ParamValidator().validate(parameters, _input_shape(operation))
    assert not report.has_errors(), report.generate_report()


def exchange(model, history, turn="OK", **options):
    """A call that botocore and the fake accept: the fake's record of it, and its outcome."""
    request = model.request(history, **options)
    assert_botocore_accepts(request)
    engine = Engine(Player([turn]), SERVERS["bedrock"], first_serial=len(history))
    answer = engine.answer("", urlsplit(request.url).path, request.headers(), request.body)
    [received] = engine.requests
    assert received.refusal is None
    decoder = request.decoder(answer.status, answer.headers)
    body = b"".join(piece for piece in answer.pieces if isinstance(piece, bytes))
    return received, support.outcome(decoder.feed(body) + decoder.end())


def answered(message):
    """A turn, and what a program would send after it."""
    results = [myco.ToolResult("ok") for _ in message.tool_uses]
    return [message, myco.ToolResults(results) if results else myco.UserMessage("And?")]


def kinds(body):
    """The kinds of block in each message."""
    return [" ".join(k for block in m["content"] for k in block) for m in body["messages"]]
