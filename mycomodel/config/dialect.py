"""How a server or a model departs from its protocol. Translators never ask who the provider is."""

from functools import lru_cache
from typing import Any, Literal

from msgspec import UNSET, Struct, ValidationError, convert
from msgspec.structs import force_setattr, replace

from mycomodel._util.headers import checked_headers
from mycomodel.config.enums import Effort, ThinkingMode
from mycomodel.config.options import Options

_NOT_GIVEN: Any = UNSET


class Dialect(Struct, frozen=True, kw_only=True, repr_omit_defaults=True):
    """Changes to the rules of a provider and model: only the fields given count. Provisional.

    Raises:
        ValueError: A field has a value that cannot work.
    """

    provider: str = _NOT_GIVEN
    """Whose rules to start from, where the host in `base_url` does not tell."""
    key_header: str | None = _NOT_GIVEN
    """The header for an API key, where it is not the protocol's own."""
    max_request_bytes: int | None = _NOT_GIVEN
    """The largest body that the server takes."""
    context_window_tokens: int | None = _NOT_GIVEN
    max_output_tokens: int | None = _NOT_GIVEN
    """The most that the model is known to write."""
    caps_output: bool = _NOT_GIVEN
    """That figure is certain, so a higher limit is lowered to it."""
    reads_images: bool = _NOT_GIVEN
    reads_documents: bool = _NOT_GIVEN
    reads_audio: bool = _NOT_GIVEN
    reads_video: bool = _NOT_GIVEN
    fetches_images: bool = _NOT_GIVEN
    """Whether an image may be given by URL."""
    refused_image_types: tuple[str, ...] = _NOT_GIVEN
    forces_tools: bool = _NOT_GIVEN
    """Whether `tool_choice` may demand a call."""
    forces_tools_when_off: bool = _NOT_GIVEN
    """It may in any case once thinking is switched off."""
    sampling: Literal["always", "without_thinking", "never"] = _NOT_GIVEN
    """When `temperature` and `top_p` have an effect."""
    temperature_excludes_top_p: bool = _NOT_GIVEN
    least_top_p: float = _NOT_GIVEN
    """The lowest `top_p` that is accepted while sampling has no effect."""
    structured_output: Literal["native", "grammar", "json_mode", "none"] = _NOT_GIVEN
    """How an output schema is kept to. A grammar and JSON mode also need it in the prompt."""
    efforts: tuple[Effort, ...] | None = _NOT_GIVEN
    """The levels that exist, where they are not the protocol's own; empty if it takes none."""
    thinking_off: Literal["effort", "disabled", "between_tools", "flag", "template"] | None = (
        _NOT_GIVEN
    )
    """How thinking is known to be switched off: by the effort `none`, by a thinking type, by
    `reasoning.enabled`, or by the chat template's `enable_thinking`."""
    signs_thinking: bool = _NOT_GIVEN
    """The model is Claude: its thinking goes back only with a signature."""
    ignored_choices: tuple[Literal["none", "named"], ...] = _NOT_GIVEN
    """The values of `tool_choice` that have to be had by offering fewer tools."""
    unsupported_options: tuple[str, ...] = _NOT_GIVEN
    """Options of the protocol that the server refuses or ignores."""
    tool_schemas: Literal["any", "openai", "inline"] = _NOT_GIVEN
    """What a tool's schema must keep to: nothing, OpenAI's rules, or having no `$ref`."""
    drops_unknown_calls: bool = _NOT_GIVEN
    """A call to a tool that was not offered vanishes, and shows only in the token count."""
    truncates_prompts: bool = _NOT_GIVEN
    """A prompt beyond the window loses its old messages, with no error."""
    call_id: str = _NOT_GIVEN
    """The format of minted ids, given the call's `serial` number and its tool's `name`."""

    # Anthropic Messages.
    anthropic_version: str = _NOT_GIVEN
    default_output_tokens: int = _NOT_GIVEN
    thinking_mode: ThinkingMode = _NOT_GIVEN
    """The mode that `connect` picks."""
    refused_thinking_mode: ThinkingMode | None = _NOT_GIVEN
    thinks_unasked: bool = _NOT_GIVEN
    shares_reasoning: bool = _NOT_GIVEN
    """One model's thinking may be sent to another on the same server."""

    # Responses.
    prompt_place: Literal["instructions", "developer"] = _NOT_GIVEN
    """The system prompt is a field, or the first message."""
    encrypts_reasoning: bool = _NOT_GIVEN
    least_output_tokens: int = _NOT_GIVEN
    reports_cuts: bool = _NOT_GIVEN
    """Whether a reply that fills the window is marked as incomplete."""
    calls_last: bool = _NOT_GIVEN
    """Nothing may stand between the calls of one turn."""

    # Chat Completions.
    limit_field: Literal["max_tokens", "max_completion_tokens"] = _NOT_GIVEN
    seed_field: Literal["seed", "random_seed"] = _NOT_GIVEN
    document_part: Literal["file", "image_url", "document_url"] = _NOT_GIVEN
    marks_cache: bool = _NOT_GIVEN
    """The prompt is cached only up to a `cache_control` mark."""
    asks_for_usage: bool = _NOT_GIVEN
    nests_effort: bool = _NOT_GIVEN
    """The effort goes in `reasoning.effort`."""
    reasons_with_tools: bool = _NOT_GIVEN
    alternates: bool = _NOT_GIVEN
    """The user speaks first, and never directly after a tool."""
    reasoning_stand_in: str | None = _NOT_GIVEN
    """The `reasoning_content` of a turn that has none."""
    signature_stand_in: str | None = _NOT_GIVEN
    """The thought signature of a turn's first call, if it has none."""

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            try:
                force_setattr(self, name, convert(value, Dialect.__annotations__[name]))
            except ValidationError as error:
                raise ValueError(f"Dialect.{name}: {error}") from None
            if name.endswith(("_tokens", "_bytes")) and value is not None and value < 1:
                raise ValueError(f"Dialect.{name} must be above 0")
        self._check_header("key_header", {self.key_header: ""})
        self._check_header("anthropic_version", {"anthropic-version": self.anthropic_version})
        if unknown := set(self.unsupported_options or ()) - Options.__optional_keys__:
            raise ValueError(f"Dialect.unsupported_options: there is no option {min(unknown)!r}")
        if self.call_id is not _NOT_GIVEN and not _tells_calls_apart(self.call_id):
            raise ValueError("Dialect.call_id must hold {serial}, and no other field but {name}")

    def _check_header(self, field: str, header: dict[Any, str]) -> None:
        try:
            if isinstance(getattr(self, field), str):
                checked_headers(header)
        except ValueError:
            raise ValueError(f"Dialect.{field} cannot be sent in a request's headers") from None

    def __or__(self, changes: "Dialect") -> "Dialect":
        """This dialect with the fields that `changes` gives."""
        return _merged(self, changes)

    def given(self) -> dict[str, Any]:
        """The fields that were given, by name."""
        values = ((name, getattr(self, name)) for name in self.__struct_fields__)
        return {name: value for name, value in values if value is not UNSET}


@lru_cache(maxsize=256)
def _merged(dialect: Dialect, changes: Dialect) -> Dialect:
    """Remembered, since checking every field is most of the cost of making a model."""
    return replace(dialect, **changes.given())


def _tells_calls_apart(call_id: str) -> bool:
    serials = (0, 1, 10, 11, 10**6, 10**6 + 1)
    try:
        return len({call_id.format(serial=n, name="f") for n in serials}) == len(serials)
    except (ValueError, LookupError, AttributeError, TypeError):
        return False
