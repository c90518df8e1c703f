"""What a model takes, for programs to read."""

from typing import Literal

from msgspec import Struct

from mycomodel.config import Effort, GenerativeModelConfig
from mycomodel.providers.resolution import dialect_of, is_listed

InputType = Literal["text", "image", "pdf", "audio", "video"]


class Capabilities(Struct, frozen=True, kw_only=True):
    """What a model takes on its host and protocol. What is not known to fail counts as taken."""

    context_window_tokens: int | None
    """The input that is known to fit; `None` if that is unknown."""
    max_output_tokens: int | None
    efforts: tuple[Effort, ...]
    """The levels that it has, with `OFF` if it can stop thinking. Others become the nearest."""
    input_types: frozenset[InputType]
    forces_tools: bool
    """Whether `tool_choice` can demand a call. Some models allow that only without thinking."""
    structured_output: bool
    """Whether it takes an `output_schema`."""
    listed: bool
    """Whether the catalogue has this very model. If not, these are its family's or defaults."""


def capabilities_of(config: GenerativeModelConfig) -> Capabilities:
    dialect = dialect_of(config)
    reads: dict[InputType, bool] = {
        "text": True,
        "image": dialect.reads_images,
        "pdf": dialect.reads_documents,
        "audio": dialect.reads_audio,
        "video": dialect.reads_video,
    }
    efforts = set(Effort if dialect.efforts is None else dialect.efforts)
    if dialect.thinking_off:
        efforts.add(Effort.OFF)
    return Capabilities(
        context_window_tokens=config.model.context_window_tokens or dialect.context_window_tokens,
        max_output_tokens=dialect.max_output_tokens,
        efforts=tuple(effort for effort in Effort if effort in efforts),
        input_types=frozenset(kind for kind, is_read in reads.items() if is_read),
        forces_tools=dialect.forces_tools
        or (dialect.forces_tools_when_off and dialect.thinking_off is not None),
        structured_output=dialect.structured_output != "none"
        and "output_schema" not in dialect.unsupported_options,
        listed=is_listed(config),
    )
