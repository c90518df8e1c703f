"""Annotations that are evaluated late: strings, and all of them from Python 3.14."""

import enum
import json
import sys
from dataclasses import make_dataclass
from functools import partial

import pytest

from mycomodel import ToolSpec, ToolUse

LATE = pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")

SOURCE = """
import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, TypedDict

if TYPE_CHECKING:
    from sqlite3 import Connection, Row

def lookup(db: Connection | None, place: Annotated[Place, "Where."]) -> list[Row]: ...

@functools.cache
def cached(place: Place) -> Row: ...

class Atlas:
    @dataclass
    class Spot:
        city: str

    def find(self, place: Spot) -> Row: ...

    def __call__(self, place: Place) -> Row: ...

def enclosed():
    @dataclass
    class Local:
        city: str

    def find(place: Local) -> Row:
        return Local

    return find

class Place(TypedDict):
    city: str
"""


@pytest.fixture(params=["from __future__ import annotations", pytest.param("", marks=LATE)])
def module(request, monkeypatch):
    module = type(sys)("late_annotations")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(request.param + SOURCE, vars(module))
    return module


def test_only_the_annotations_of_the_models_arguments_must_exist(module):
    atlas = module.Atlas()
    bound = partial(module.lookup, None), partial(module.lookup, db=None)
    for function in (*bound, module.cached, atlas, atlas.find, module.enclosed()):
        properties = ToolSpec.from_function(function).input_schema["properties"]
        assert [*properties] == ["place"]
        assert properties["place"]["properties"] == {"city": {"type": "string"}}
        assert "Oslo" in str(ToolUse("f", {"place": {"city": "Oslo"}}).parse(function)["place"])


def test_a_missing_name_is_blamed_on_its_parameter(module):
    with pytest.raises(TypeError, match=r"parameter 'db' .* name 'Connection' is not defined"):
        ToolSpec.from_function(module.lookup)


@pytest.mark.parametrize(("members", "copies"), [(3, 5), (249, 1)])
def test_a_tools_shared_type_is_written_out_unless_it_is_large(members, copies):
    country = enum.Enum("Country", {f"C{i}": f"C{i}" for i in range(members)})
    trip = make_dataclass("Trip", [(name, country) for name in "abcde"])
    assert json.dumps(ToolSpec.from_type(trip).input_schema).count('"C2"') == copies
