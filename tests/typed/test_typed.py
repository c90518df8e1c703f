import enum
import functools
import math
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, NotRequired, TypedDict, TypeVar

import jsonschema
import pydantic
import pytest
from msgspec import Meta, Struct

from mycomodel.accumulator import GenerateOutput
from mycomodel.content import Text, Thinking
from mycomodel.errors import ParseError
from mycomodel.messages import ToolResult, ToolResults, ToolUse, TurnEndReason
from mycomodel.testing import FakeProvider
from mycomodel.tools import ToolSpec
from mycomodel.typed import schema_of
from tests.support import ASK, PROTOCOLS

T = TypeVar("T")


class Unit(enum.Enum):
    C = "c"
    F = "f"


class PlaceStruct(Struct):
    """A place."""

    city: str
    floor: int = 0


@dataclass
class PlaceData:
    """A place."""

    city: str
    floor: int = 0


class PlaceDict(TypedDict):
    """A place."""

    city: str
    floor: NotRequired[int]


class PlaceModel(pydantic.BaseModel):
    """A place."""

    city: str
    floor: int = 0


class Tree(Struct):
    children: list["Tree"]


@dataclass
class TreeData:
    children: list["TreeData"]


class TreeModel(pydantic.BaseModel):
    children: list["TreeModel"]


class Cat(pydantic.BaseModel):
    kind: Literal["cat"] = "cat"


class Dog(pydantic.BaseModel):
    kind: Literal["dog"] = "dog"
    tricks: int


each_kind = pytest.mark.parametrize("place", [PlaceStruct, PlaceData, PlaceDict, PlaceModel])


def reply(*content, calls=(), reason=TurnEndReason.END_TURN):
    blocks = [Text(block) if isinstance(block, str) else block for block in content]
    return GenerateOutput(tuple(blocks), tuple(calls), reason)


def parse(into, **arguments):
    return ToolUse("tool", arguments).parse(into)


def properties(function):
    return ToolSpec.from_function(function).input_schema["properties"]


@each_kind
def test_a_type_describes_a_tool(place):
    spec = ToolSpec.from_type(place)
    assert (spec.name, spec.description) == (place.__name__, "A place.")
    assert spec.input_schema.keys() == {"type", "properties", "required"}
    assert spec.input_schema["type"] == "object"
    assert spec.input_schema["required"] == ["city"]
    assert spec.input_schema["properties"]["floor"]["type"] == "integer"
    assert ToolSpec.from_function(place) == spec


@each_kind
def test_a_type_parses_inputs_and_replies(place):
    assert parse(place, city="Oslo") == place(city="Oslo")
    assert reply('{"city": "Oslo", ', '"floor": 2}').parse(place) == place(city="Oslo", floor=2)


@each_kind
@pytest.mark.parametrize(("bad", "named"), [({}, "city"), ({"city": "x", "floor": "up"}, "floor")])
def test_a_parse_error_names_the_tool_and_the_field(place, bad, named):
    with pytest.raises(ParseError, match=f"'tool'.*{named}.*call the tool again") as caught:
        parse(place, **bad)
    assert "\n" not in str(caught.value)
    assert "http" not in str(caught.value)


@each_kind
def test_types_nest_in_structs_lists_and_parameters(place):
    class Trip(Struct):
        stops: list[place]

    def book(trip: Trip, home: place | None = None, by_name: dict[str, place] | None = None): ...

    schema = ToolSpec.from_function(book).input_schema
    assert "$" not in str(schema)
    oslo = {"city": "Oslo"}
    given = {"trip": {"stops": [oslo]}, "home": oslo, "by_name": {"a": oslo}}
    jsonschema.validate(given, schema)
    assert not jsonschema.Draft202012Validator(schema).is_valid({"trip": {"stops": [{}]}})
    made = place(city="Oslo")
    assert parse(book, **given) == {"trip": Trip([made]), "home": made, "by_name": {"a": made}}


def test_a_pydantic_model_keeps_its_own_rules():
    class Order(pydantic.BaseModel, strict=True):
        place: PlaceData
        day: date = pydantic.Field(alias="on")

        @pydantic.field_validator("day")
        @classmethod
        def _weekday(cls, day):
            if day.weekday() > 4:
                raise ValueError("closed at weekends")
            return day

    assert [*schema_of(Order)["properties"]] == ["place", "on"]
    assert parse(Order, place={"city": "x"}, on="2027-01-04").place == PlaceData("x")
    with pytest.raises(ParseError, match=r"`on`: .*closed at weekends"):
        parse(Order, place={"city": "x"}, on="2027-01-02")


def test_annotations_that_only_pydantic_understands():
    @pydantic.dataclasses.dataclass
    class Cage:
        size: int = pydantic.Field(gt=0)

    def adopt(
        pet: Annotated[Cat | Dog, pydantic.Field(discriminator="kind")],
        friends: list[Cat | Dog],
        age: Annotated[int, pydantic.Field(gt=0, description="In years.")],
        cage: Cage | None,
    ): ...

    schema = properties(adopt)
    assert schema["age"] == {"type": "integer", "exclusiveMinimum": 0, "description": "In years."}
    assert all("kind" in branch["required"] for branch in schema["pet"]["oneOf"])
    assert "$" not in str(schema)
    given = {"pet": {"kind": "cat"}, "friends": [{"kind": "dog", "tricks": 1}], "age": 1}
    parsed = parse(adopt, **given, cage={"size": 1})
    assert parsed == {"pet": Cat(), "friends": [Dog(tricks=1)], "age": 1, "cage": Cage(size=1)}
    with pytest.raises(ParseError, match=r"greater than 0.*\$\.age"):
        parse(adopt, **given | {"age": 0}, cage=None)


def test_a_dataclass_may_hold_a_union_of_models():
    @dataclass
    class Home:
        pet: Cat | Dog

    assert len(schema_of(Home)["properties"]["pet"]["anyOf"]) == 2
    assert parse(Home, pet={"kind": "dog", "tricks": 1}) == Home(Dog(tricks=1))


@pytest.mark.parametrize("tree", [Tree, TreeData, TreeModel])
def test_a_recursive_type_has_an_inline_root(tree):
    schema = schema_of(tree)
    assert schema["type"] == "object"
    assert [*schema["$defs"]] == [tree.__name__]
    check = jsonschema.Draft202012Validator(schema).is_valid
    assert check({"children": [{"children": [{"children": []}]}]})
    assert not check({"children": [{"children": [{}]}]})


def test_recursive_types_of_one_name_stay_apart():
    other = pydantic.create_model("Tree", leaves=(list["Tree"], ...))

    class Forest(Struct):
        first: Tree
        second: other

    check = jsonschema.Draft202012Validator(schema_of(Forest)).is_valid
    assert check(
        {"first": {"children": [{"children": []}]}, "second": {"leaves": [{"leaves": []}]}}
    )
    assert not check({"first": {"children": []}, "second": {"leaves": [{"children": []}]}})


def test_a_generic_type_gets_a_name_that_providers_take():
    class Box(Struct, Generic[T]):
        item: T

    assert ToolSpec.from_type(Box[int]).name == "Box_int"
    assert parse(Box[int], item=1) == Box(1)


def test_a_typed_dict_keeps_its_order():
    class Verdict(TypedDict):
        reasoning: str
        answer: bool

    assert [*schema_of(Verdict)["properties"]] == ["reasoning", "answer"]


def test_times_say_their_format_wherever_they_stand():
    class Stamp(Struct, tag=True):
        at: datetime

    class Note(Struct, tag=True):
        at: str

    class Span(NamedTuple):
        label: str
        start: time

    def log(when: list[datetime] | None, entry: Stamp | Note, span: dict[str, Span]): ...

    schema = properties(log)
    assert schema["when"]["anyOf"][0]["items"]["format"] == "date-time"
    formats = [branch["properties"]["at"].get("format") for branch in schema["entry"]["anyOf"]]
    assert formats == ["date-time", None]
    formats = [item.get("format") for item in schema["span"]["additionalProperties"]["prefixItems"]]
    assert formats == [None, "partial-time"]


def test_a_schema_is_the_callers_to_change():
    schema_of(PlaceStruct)["properties"].clear()
    ToolSpec.from_type(PlaceStruct).input_schema["required"].clear()
    assert schema_of(PlaceStruct)["required"] == ["city"]
    assert "city" in schema_of(PlaceStruct)["properties"]


def test_an_unhashable_annotation_has_a_schema():
    assert schema_of(Annotated[PlaceStruct, []])["required"] == ["city"]


def test_what_is_not_an_object_is_asked_for_under_a_key():
    schema = schema_of(list[Tree])
    jsonschema.validate({"value": [{"children": [{"children": []}]}]}, schema)
    assert schema["type"] == "object"
    assert reply('{"value": [{"children": []}]}').parse(list[Tree]) == [Tree([])]
    assert reply("[1]").parse(list[int]) == [1]
    assert reply('{"value": 1}').parse(dict[str, int]) == {"value": 1}
    with pytest.raises(TypeError, match="JSON object"):
        ToolSpec.from_type(list[int])


def test_an_unsupported_type_is_the_programs_fault_not_the_models():
    class Odd(Struct):
        number: complex

    class Unresolved(Struct):
        other: "Missing"  # noqa: F821

    class Arbitrary(pydantic.BaseModel, arbitrary_types_allowed=True):
        place: PlaceStruct

    for kind, cause in ((Odd, "complex"), (Unresolved, "Missing"), (Arbitrary, "PlaceStruct")):
        with pytest.raises(TypeError, match=f"{kind.__name__} has no JSON Schema.*{cause}"):
            schema_of(kind)
    with pytest.raises(TypeError, match="complex"):
        parse(Odd, number=1)


async def forecast(
    city: "Annotated[str, Meta(min_length=1, description='From the annotation.')]",
    days: Annotated[int, Meta(ge=1)] = 3,
    *,
    unit: "Unit" = Unit.C,
    note: Annotated[str | None, "A bare string."] = None,
) -> "NotThere":  # noqa: F821
    """Look ahead.

    Args:
        city: From the docstring.
        days: How far.
    """


def test_a_function_describes_a_tool():
    assert ToolSpec.from_function(forecast) == ToolSpec(
        "forecast",
        "Look ahead.",
        {
            "type": "object",
            "properties": {
                "city": {"type": "string", "minLength": 1, "description": "From the annotation."},
                "days": {"type": "integer", "minimum": 1, "description": "How far.", "default": 3},
                "unit": {"title": "Unit", "enum": ["c", "f"], "default": "c"},
                "note": {
                    "anyOf": [{"type": "string"}, {"type": "null"}],
                    "description": "A bare string.",
                    "default": None,
                },
            },
            "required": ["city"],
            "additionalProperties": False,
        },
    )


def test_a_function_gets_only_the_arguments_that_were_given():
    assert parse(forecast, city="Oslo", unit="f") == {"city": "Oslo", "unit": Unit.F}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"days": 0}, r">= 1.*\$\.days"),
        ({"days": "3"}, "Expected `int`, got `str`"),
        ({"days": 1.5}, "Expected `int`, got `float`"),
        ({"days": math.nan}, "NaN"),
        ({"country": "NO"}, "unknown field `country`"),
    ],
)
def test_bad_arguments_are_refused(given, cause):
    with pytest.raises(ParseError, match=cause):
        parse(forecast, city="Oslo", **given)


def test_a_whole_float_is_an_integer():
    days = parse(forecast, city="Oslo", days=2.0)["days"]
    assert (days, type(days)) == (2, int)


def test_values_that_json_lacks_are_converted():
    def save(path: Path = Path("a"), at: datetime | None = None, extra: object = 0): ...

    assert properties(save)["path"] == {"type": "string", "default": "a"}
    assert parse(save, path="b", at="2027-01-02T00:00:00Z", extra=[1]) == {
        "path": Path("b"),
        "at": datetime(2027, 1, 2, tzinfo=UTC),
        "extra": [1],
    }
    with pytest.raises(ParseError, match=r"\$\.path"):
        parse(save, path=1)


def test_a_default_that_json_lacks_is_just_optional():
    def cap(limit: float = math.inf, marker: Any = ..., pet: Cat = Cat()): ...  # noqa: B008

    defaults = [schema.get("default") for schema in properties(cap).values()]
    assert defaults == [None, None, {"kind": "cat"}]


def test_parsed_values_share_nothing_with_the_call():
    @dataclass
    class Bag:
        items: Any = field(default_factory=list)

    call = ToolUse("bag", {"items": [1]})
    call.parse(Bag).items.append(2)
    assert call.input == {"items": [1]}


class Library:
    """Not the tool's description."""

    def find(self, title: "str"):
        """Find a book."""
        return title

    __call__ = find


def find(shelf: "NotThere", title: "str", owner=None):  # noqa: F821
    """Find a book."""
    return title


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (Library().find, "find"),
        (Library(), "Library"),
        (logged(Library().find), "find"),
        (functools.cache(Library().find), "find"),
        (functools.partial(find, "shelf", owner="me"), "find"),
        (functools.partial(logged(functools.partial(find, owner="me")), "shelf"), "find"),
    ],
)
def test_any_callable_is_a_tool_and_what_is_bound_stays_hidden(function, name):
    spec = ToolSpec.from_function(function)
    assert (spec.name, spec.description) == (name, "Find a book.")
    assert spec.input_schema["properties"] == {"title": {"type": "string"}}
    assert function(**parse(function, title="Emma")) == "Emma"
    with pytest.raises(ParseError, match="owner"):
        parse(function, title="Emma", owner="you")


def test_a_function_without_parameters():
    def now(): ...

    assert properties(now) == {}
    assert parse(now) == {}


def bare(x): ...
def starred(*x: int): ...
def double_starred(**x: int): ...
def positional(x: int, /): ...
def unresolved(x: "Missing"): ...  # noqa: F821
def not_json(fine: int, x: Callable[[], int]): ...
def field_default(x: int = pydantic.Field(1)): ...


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (bare, "no annotation"),
        (starred, "any number"),
        (double_starred, "any number"),
        (positional, "positional-only"),
        (unresolved, "Missing"),
        (not_json, "Callable"),
        (field_default, "Annotated"),
    ],
)
def test_what_cannot_be_described_names_the_parameter(function, cause):
    with pytest.raises(TypeError, match=f"{function.__name__} cannot be a tool.*'x'.*{cause}"):
        ToolSpec.from_function(function)


GOOGLE = """Move it.

    Args:
        x (dict(str, int), optional): Across, as in
            y: the other.

        y:
            Down (see: above).

    Returns:
        x: Nothing.
    """
NUMPY = """
    Move it.

    Parameters
    ----------
    x : int, optional
        Across, as in
        y: the other.
    y
        Down (see: above).

    Returns
    -------
    x : int
        Nothing.
    """
SPHINX = """Move it.

    :param int x: Across, as in
        y: the other.
    :type x: int
    :param y: Down (see: above).
    :returns: Nothing.
    """


@pytest.mark.parametrize("docstring", [GOOGLE, NUMPY, SPHINX], ids=["google", "numpy", "sphinx"])
def test_docstrings_describe_parameters(docstring):
    def move(x: int, y: int): ...

    move.__doc__ = docstring
    described = [schema["description"] for schema in properties(move).values()]
    assert described == ["Across, as in y: the other.", "Down (see: above)."]
    description = ToolSpec.from_function(move).description
    assert description.startswith("Move it.\n\n")
    assert description.endswith("Nothing.")
    assert "Across" not in description


def test_a_docstring_may_start_with_its_parameters():
    def move(x: int):
        """Args:
        x: Across.
        """

    assert properties(move)["x"]["description"] == "Across."


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (reply("One moment.", calls=[ToolUse("look", {})]), r"tool calls \('look'\)"),
        (reply(Thinking("{}"), " "), "no text"),
        (reply("Sorry, no."), "not JSON.*Sorry, no"),
        (reply('{"city": NaN}'), "not JSON"),
        (reply('{"not in": ', '{"city": "Oslo"}'), "not JSON"),
        (reply('{"city": "Oslo"} and more'), "not JSON"),
        (reply('{"city": 1}'), r"does not fit.*\$\.city"),
        (reply('{"city": "Os', reason=TurnEndReason.MAX_TOKENS), "token limit"),
        (reply("Searching.", reason=TurnEndReason.PAUSED), "paused"),
    ],
)
def test_a_reply_that_is_no_answer_says_why(output, cause):
    with pytest.raises(ParseError, match=cause):
        output.parse(PlaceStruct)


@pytest.mark.parametrize(
    "content",
    [
        (Thinking("Hm."), '{"city": "Oslo"}'),
        ("Let me see.", '{"city": "Oslo"}'),
        ('```json\n{"city": "Oslo"}\n```\n',),
    ],
)
def test_the_answer_is_found_after_commentary_and_inside_a_fence(content):
    assert reply(*content).parse(PlaceStruct) == PlaceStruct("Oslo")


def test_pydantic_is_never_imported():
    script = (
        "import sys; from mycomodel.tools import ToolSpec\n"
        "def f(x: int | None): ...\n"
        "ToolSpec.from_function(f); sys.exit('pydantic' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_typed_tool_loop_ends_in_a_typed_answer(protocol):
    def locate(place: PlaceModel, unit: Unit = Unit.C):
        return f"{place.city} in {unit.name}"

    script = [
        ToolUse("locate", {"place": "Oslo"}),
        ToolUse("locate", {"place": {"city": "Oslo"}}),
        '{"value": [{"city": "Oslo", "floor": 1}]}',
    ]
    async with FakeProvider(script) as provider:
        model = provider.model(protocol, tools=[ToolSpec.from_function(locate)])
        history = [*ASK]
        while True:
            output = await model.generate(history, output_schema=list[PlaceData]).output()
            if not output.tool_uses:
                break
            try:
                result = ToolResult(locate(**output.tool_uses[0].parse(locate)))
            except ParseError as error:
                result = ToolResult(str(error), is_error=True)
            history += [output.message, ToolResults([result])]
    assert "$.place" in provider.requests[1].last_text
    assert provider.requests[2].last_text == "Oslo in C"
    assert output.parse(list[PlaceData]) == [PlaceData("Oslo", 1)]
