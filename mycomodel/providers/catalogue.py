"""Looks a model up in the generated catalogue. A provider's file is read when first needed."""

import os
from functools import cache
from importlib import import_module
from typing import Any, Literal, NamedTuple

from msgspec import Raw, Struct, json

from mycomodel.config import Effort
from mycomodel.providers.names import ModelName, catalogue_id, parse_name

MAKERS = {
    "claude": "anthropic",
    "gpt": "openai",
    "o": "openai",
    "gemini": "gemini",
    "grok": "xai",
    "deepseek": "deepseek",
    "kimi": "kimi",
    "glm": "zai",
}
"""Whose list describes a family, for a host that does not list it."""

Feature = Literal["forced_tools", "sampling", "output_schema", "logprobs", "stop_sequences"]


class ModelFacts(Struct, frozen=True, forbid_unknown_fields=True):
    """One row of the catalogue. `None` means that neither source says."""

    window: int | None = None
    output: int | None = None
    output_agreed: bool = False
    """Both sources give that output limit."""
    efforts: tuple[Effort, ...] | None = None
    adaptive: bool = False
    between_tools: bool = False
    """Claude's thinking types."""
    media: tuple[Literal["image", "pdf", "audio", "video"], ...] = ()
    refuses: tuple[Feature, ...] = ()


class Match(NamedTuple):
    facts: ModelFacts
    listed: bool
    """The facts are the model's own, and not a relative's."""
    same_line: bool = True
    same_host: bool = True


def look_up(provider: str, api_id: str, *, ask_maker: bool) -> Match | None:
    """The model's own row, or else that of its nearest relative."""
    if row := rows_of(provider).get(catalogue_id(provider, api_id)):
        return Match(_decode(row), listed=True)
    name = parse_name(api_id)
    if not name.family:
        return None
    match = _nearest(provider, name)
    if match is None and ask_maker and name.family in MAKERS:
        match = look_up(MAKERS[name.family], api_id, ask_maker=False)
        return match and match._replace(same_host=False)
    return match


@cache
def rows_of(provider: str) -> dict[str, Raw]:
    # Through the package's loader, which also reads from a zip file.
    package: Any = import_module("mycomodel_wire")
    path = os.path.join(package.__path__[0], "catalogue", f"{provider}.json")
    try:
        return json.decode(package.__spec__.loader.get_data(path), type=dict[str, Raw])
    except OSError:  # Local servers and unknown hosts have no list.
        return {}


def _decode(row: Raw) -> ModelFacts:
    return json.decode(row, type=ModelFacts)


@cache
def _relatives(provider: str, family: str) -> list[tuple[ModelName, ModelFacts]]:
    rows = rows_of(provider)
    named = ((parse_name(api_id), api_id) for api_id in sorted(rows, key=len) if family in api_id)
    return [(name, _decode(rows[api_id])) for name, api_id in named if name.family == family]


def _nearest(provider: str, name: ModelName) -> Match | None:
    """The newest relative that is no newer than the model, in its own line if there is one."""
    relatives = _relatives(provider, name.family)
    if name.version is None:
        twins = (facts for other, facts in relatives if other == name and name.line)
        return next((Match(facts, listed=False) for facts in twins), None)

    def closeness(relative: tuple[ModelName, ModelFacts]) -> tuple[object, ...]:
        other, facts = relative
        assert other.version
        return (
            other.version[0],
            len(other.line & name.line),
            other.version,
            -len(other.line - name.line),
            facts.efforts is not None,
            Effort.OFF not in (facts.efforts or ()),  # Of equals, the one that refuses more.
            Effort.XHIGH not in (facts.efforts or ()),
        )

    older = [each for each in relatives if each[0].version and each[0].version <= name.version]
    if not older:
        return None
    other, facts = max(older, key=closeness)
    return Match(facts, listed=False, same_line=other.line == name.line)
