"""Ollama's own API. Unlike its `/v1` routes, it can refuse a prompt that overflows the window."""

from typing import Any

from mycomodel.config import Dialect, Effort, OllamaBackendConfig
from mycomodel.protocols.decoding.stop_reasons import COMMON_STOP_REASONS, StopFault, stop_words
from mycomodel.protocols.decoding.values import convert_or_fail
from mycomodel.protocols.driver import Body, Driver, Probe, Route
from mycomodel.protocols.encoding.options import RequestRules
from mycomodel.protocols.framing.ndjson import NDJSON
from mycomodel.protocols.ollama.request import RESERVED_FIELDS, build_request
from mycomodel.protocols.ollama.stream import OllamaReader
from mycomodel.protocols.ollama.turns import SPELLING, has_images
from mycomodel_wire import ollama as wire


def _route(operation: str) -> Route:
    return Route(lambda base, _: f"{base.removesuffix('/v1').removesuffix('/api')}/api/{operation}")


def _recognises(event: Any) -> bool:
    return isinstance(event, dict) and "done" in event and isinstance(event.get("message"), dict)


def _model_rules(answer: Body) -> Dialect:
    capabilities = convert_or_fail(answer, wire.ModelInfo).capabilities
    return Dialect(reads_images="vision" in capabilities) if capabilities else Dialect()


DRIVER = Driver(
    backend=OllamaBackendConfig,
    rules=RequestRules(
        options=frozenset(
            {"system_prompt", "tools", "tool_choice", "effort", "output_schema"}
            | {"max_output_tokens", "temperature", "top_p", "stop_sequences"}
            | {"logprobs", "seed"}
        ),
        reserved_fields=RESERVED_FIELDS,
        limit_fields=(("options", "num_predict"),),
        efforts=(Effort.OFF, Effort.LOW, Effort.MEDIUM, Effort.HIGH),
        has_other_efforts=False,
    ),
    dialect=Dialect(
        ignored_choices=("none", "named"),
        tool_schemas="inline",
        drops_unknown_calls=True,
        structured_output="grammar",
        reads_documents=False,
        refused_image_types=("image/gif",),
        truncates_prompts=False,
    ),
    route=_route("chat"),
    spelling=SPELLING,
    build_request=build_request,
    framing=NDJSON,
    reader=OllamaReader,
    # These two answer a request that only loads or unloads the model.
    stop_reasons=COMMON_STOP_REASONS | stop_words(StopFault.INTERRUPTED, "load unload"),
    recognises=_recognises,
    overflow_hint="to raise the window, give the model a larger context_window_tokens",
    # A model without vision would ignore an image, and answer all the same.
    probe=Probe(
        field="reads_images",
        is_needed=has_images,
        route=_route("show"),
        body=lambda options: {"model": options.spec.api_id},
        read=_model_rules,
    ),
    tracing_name="ollama",
)
