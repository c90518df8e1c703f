"""What the tables do not say about a family of models, by version.

Each function changes the fields of a dialect, in which the catalogue's facts already stand.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from mycomodel.config import Effort, Protocol, ThinkingMode
from mycomodel.providers.catalogue import ModelFacts
from mycomodel.providers.names import ModelName
from mycomodel.providers.table import ANTHROPIC_NEW_VERSION, GEMINI_STAND_IN, GENERIC, levels

Fields = dict[str, Any]

KIMI_CALL_ID = "functions.{name}:{serial}"
_CHAT = Protocol.OPENAI_COMPLETIONS
_OPENAI_PROTOCOLS = (Protocol.OPENAI_RESPONSES, _CHAT)
# An unknown host is most often a gateway that passes requests on as they are.
_OPENAI_HOSTS = ("openai", "azure", GENERIC)


class Deployment(NamedTuple):
    """A model, on a host, over a protocol."""

    name: ModelName
    provider: str
    protocol: Protocol
    facts: ModelFacts | None


def apply_family_rules(fields: Fields, model: Deployment) -> None:
    family = "mistral" if model.name.family.endswith("tral") else model.name.family
    if rules := _RULES.get(family):
        rules(fields, model)


def _claude(fields: Fields, model: Deployment) -> None:
    name = model.name
    fields["signs_thinking"] = True
    fields["marks_cache"] = model.provider == "openrouter"
    is_frontier = not name.line.isdisjoint({"fable", "mythos"})
    if name.since(5, 1) if is_frontier else name.since(5, 5) and "haiku" not in name.line:
        fields["forces_tools"] = False
    if name.since(4, 7):
        fields["least_top_p"] = 0.99
    if name.since(5, 6):
        fields["efforts"] = _without(Effort.OFF, fields["efforts"])
        fields["thinking_off"] = None
    if model.provider in ("azure", "bedrock", "vertex") and name.since(4, 7):
        fields["anthropic_version"] = ANTHROPIC_NEW_VERSION  # Older models may not have it there.
    if model.protocol not in _OPENAI_PROTOCOLS:  # There a gateway translates the settings.
        _claude_thinking(fields, model)
        _claude_limits(fields, name)


def _claude_thinking(fields: Fields, model: Deployment) -> None:
    name, facts, efforts = model.name, model.facts or ModelFacts(), fields["efforts"]
    if name.before(4, 6) and not facts.adaptive:
        fields["thinking_mode"] = ThinkingMode.BUDGET
        fields["refused_thinking_mode"] = ThinkingMode.ADAPTIVE
        fields["efforts"] = () if name.before(3, 7) else tuple(Effort)  # Each is a budget.
    else:
        fields["thinking_mode"] = ThinkingMode.ADAPTIVE
        fields["refused_thinking_mode"] = ThinkingMode.BUDGET if name.since(4, 7) else None
    can_stop = not efforts or Effort.OFF in efforts
    fields["thinks_unasked"] = name.since(5) or not can_stop
    # A model that thinks only when asked needs no switch.
    fields["thinking_off"] = "disabled" if name.since(5) and efforts and can_stop else None
    if facts.between_tools and name.before(5, 6):
        fields["thinking_off"] = "between_tools"
        fields["efforts"] = (Effort.OFF, *(_without(Effort.OFF, efforts) or ()))


def _claude_limits(fields: Fields, name: ModelName) -> None:
    if name.since(4, 7):
        fields["sampling"] = "never"
    elif name.version and fields["sampling"] == "always":
        fields["sampling"] = "without_thinking"
        fields["temperature_excludes_top_p"] = name.since(4, 5)
    usual = 4096 if name.before(3, 7) else 64_000 if name.since(4, 5) else 32_000
    fields["default_output_tokens"] = min(usual, fields["max_output_tokens"] or usual)
    if name.before(4, 1):
        fields["structured_output"] = "none"


def _gpt(fields: Fields, model: Deployment) -> None:
    name = model.name
    fields["least_top_p"] = 1.0
    if name.family == "gpt" and name.since(6, 2):
        fields["prompt_place"] = "developer"  # Its `instructions` are never cached.
    if model.protocol in _OPENAI_PROTOCOLS and model.provider in (GENERIC, "openrouter", "bedrock"):
        fields["tool_schemas"] = "openai"
    if model.provider == "bedrock" and model.protocol in _OPENAI_PROTOCOLS:
        fields["limit_field"] = "max_completion_tokens"  # There GPT has OpenAI's own API.
    elif model.provider not in _OPENAI_HOSTS:
        return
    if name.family == "gpt" and name.before(5):
        fields["efforts"] = ()
    if fields["efforts"] is None:
        return
    reasons = bool(fields["efforts"])
    if model.provider != GENERIC:
        fields["encrypts_reasoning"] = reasons
    if reasons and "chat" not in name.line and fields["sampling"] == "always":
        fields["sampling"] = "without_thinking"
    can_stop = Effort.OFF in fields["efforts"]
    fields["thinking_off"] = "effort" if can_stop else None
    fields["thinks_unasked"] = reasons and (name.since(5, 5) or not can_stop)
    if model.protocol is _CHAT:
        fields["efforts"] = _without(Effort.MAX, fields["efforts"])
        if name.family == "gpt" and name.since(5, 4) and model.provider in ("openai", "azure"):
            fields["reasons_with_tools"] = False
        if reasons and model.provider in ("openai", "azure") and _refuses_stops(name):
            fields["unsupported_options"] += ("stop_sequences",)


def _refuses_stops(name: ModelName) -> bool:
    if name.family == "o":
        return name.since(4) or (name.since(3) and "mini" not in name.line)
    return name.since(5) and "chat" not in name.line


def _gpt_oss(fields: Fields, model: Deployment) -> None:
    fields["efforts"] = levels("low medium high")
    fields["thinking_off"] = None


def _gemini(fields: Fields, model: Deployment) -> None:
    name, on_vertex = model.name, model.provider == "vertex"
    if model.provider == GENERIC and not name.before(3):
        fields["signature_stand_in"] = GEMINI_STAND_IN
    is_native = model.protocol is Protocol.GEMINI_GENERATE_CONTENT
    if not (is_native or on_vertex or model.provider == "gemini"):
        return
    # The Developer API serves 2.5 Flash by a newer model, which cannot stop thinking.
    can_stop = name.version == (2, 5) and (
        "lite" in name.line or (on_vertex and "flash" in name.line)
    )
    fields["thinking_off"] = "effort" if can_stop else None
    if name.before(2, 5) or (name.before(3) and name.line & {"tts", "image"}):
        # Its own protocol refuses an effort for these, which it must be given in order to do so.
        fields["efforts"], fields["thinking_off"] = None if is_native else (), None
    elif fields["efforts"] is None and name.version:
        fields["efforts"] = levels("low medium high")
    if "pro" in name.line and name.since(3):  # An unlisted one may have a Flash's levels.
        fields["efforts"] = _without(Effort.MINIMAL, fields["efforts"])
    if name.line.isdisjoint({"tts", "image"}):
        fields["reads_audio"] = fields["reads_video"] = True  # The tables have gaps here.
    if name.since(3, 6 if on_vertex else 5):
        fields["sampling"] = "never"


def _grok(fields: Fields, model: Deployment) -> None:
    has_no_reasoning = "non" in model.name.line
    if has_no_reasoning:
        fields["efforts"] = ()
    elif fields["efforts"] is None:
        fields["efforts"] = levels("low medium high")
    if model.provider == "xai" and model.name.since(4, 2) and not has_no_reasoning:
        fields["unsupported_options"] += ("stop_sequences",)


def _mistral(fields: Fields, model: Deployment) -> None:
    if model.protocol is _CHAT:
        fields |= {"alternates": True, "limit_field": "max_tokens"}
        if model.provider == "azure":
            fields["asks_for_usage"] = False
            if fields["efforts"] is None:
                fields["efforts"] = levels("off high")


def _kimi(fields: Fields, model: Deployment) -> None:
    if model.protocol is _CHAT:
        fields["call_id"] = KIMI_CALL_ID
        if model.provider == GENERIC:
            fields["reasoning_stand_in"] = " "
    if model.provider == "kimi":
        if model.name.since(3):
            fields["sampling"] = "never"
            fields["ignored_choices"] = ("named",)  # It takes only "required".
        else:
            fields["forces_tools"], fields["forces_tools_when_off"] = False, True


def _deepseek(fields: Fields, model: Deployment) -> None:
    if model.provider == GENERIC:
        fields["reasoning_stand_in"] = ""
    if model.provider == "deepseek":
        if fields["efforts"] == ():
            fields["forces_tools"] = True  # It is refused only while the model thinks.
        if model.name.line.isdisjoint({"flash", "vision"}):
            fields["reads_images"] = False


def _llama(fields: Fields, model: Deployment) -> None:
    if model.provider in ("groq", "cerebras"):
        fields["efforts"] = ()


def _qwen(fields: Fields, model: Deployment) -> None:
    if model.provider == "groq":
        fields["thinking_off"] = "effort"


def _without(effort: Effort, efforts: tuple[Effort, ...] | None) -> tuple[Effort, ...] | None:
    return efforts and tuple(level for level in efforts if level is not effort)


_RULES: dict[str, Callable[[Fields, Deployment], None]] = {
    "claude": _claude,
    "gpt": _gpt,
    "o": _gpt,
    "gpt-oss": _gpt_oss,
    "gemini": _gemini,
    "grok": _grok,
    "mistral": _mistral,
    "kimi": _kimi,
    "deepseek": _deepseek,
    "llama": _llama,
    "qwen": _qwen,
}
