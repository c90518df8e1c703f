"""Amazon Bedrock Converse."""

from typing import Any

from mycomodel.config import BedrockBackendConfig
from mycomodel.messages import TurnEndReason
from mycomodel.protocols.converse.models import family
from mycomodel.protocols.converse.request import build_request
from mycomodel.protocols.converse.stream import ConverseReader
from mycomodel.protocols.converse.turns import SPELLING
from mycomodel.protocols.decoding.stop_reasons import COMMON_STOP_REASONS, stop_words
from mycomodel.protocols.decoding.values import convert_or_fail
from mycomodel.protocols.driver import Body, Counting, Driver, Route
from mycomodel.protocols.encoding.options import RequestRules, ResolvedOptions
from mycomodel.protocols.framing.aws_event_stream import AWS_EVENT_STREAM
from mycomodel.protocols.paths import model_segment
from mycomodel.providers.converse import parse_model_id, without_geo
from mycomodel_wire import converse as wire

_COUNTED = ("messages", "system", "toolConfig")


def _path(base: str, model_id: str, operation: str) -> str:
    return f"{base}/model/{model_segment(model_id)}/{operation}"


def _generate_path(base: str, options: ResolvedOptions) -> str:
    streams = family(options).streams_tools or not options.tools
    return _path(base, options.spec.api_id, "converse-stream" if streams else "converse")


def _count_path(base: str, options: ResolvedOptions) -> str:
    # Only a foundation model counts tokens; an inference profile does not.
    spec = options.spec
    model_id = spec.api_id if parse_model_id(spec.api_id).vendor else spec.base_model or spec.api_id
    return _path(base, without_geo(model_id), "count-tokens")


def _count_envelope(body: Body, _: ResolvedOptions) -> Body:
    return {"input": {"converse": {name: body[name] for name in _COUNTED if name in body}}}


def _recognises(event: Any) -> bool:
    return isinstance(event, dict) and event.keys() >= {"output", "stopReason"}


DRIVER = Driver(
    backend=BedrockBackendConfig,
    rules=RequestRules(
        options=frozenset(
            {"system_prompt", "tools", "tool_choice", "effort", "output_schema"}
            | {"max_output_tokens", "temperature", "top_p", "stop_sequences", "cache"}
        ),
        reserved_fields=frozenset({"modelId", "messages", "system", "toolConfig"}),
        limit_fields=(("inferenceConfig", "maxTokens"),),
    ),
    route=Route(_generate_path),
    spelling=SPELLING,
    build_request=build_request,
    framing=AWS_EVENT_STREAM,
    reader=ConverseReader,
    # A whole answer that was only masked also ends by the guardrail, and no turn can be paused.
    stop_reasons=COMMON_STOP_REASONS
    | stop_words(TurnEndReason.OTHER, "guardrail_intervened pause_turn"),
    recognises=_recognises,
    counting=Counting(
        Route(_count_path, _count_envelope),
        lambda answer: convert_or_fail(answer, wire.Count).inputTokens,
    ),
    tracing_name="aws.bedrock",
)
