import copy
import enum
import json
from dataclasses import dataclass, field, make_dataclass
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import jsonschema
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Meta, Struct

from mycomodel.accumulator import GenerateOutput
from mycomodel.content import Text
from mycomodel.errors import GenerateError
from mycomodel.messages import TurnEndReason
from mycomodel.protocols.encoding.schemas import anthropic_schema, openai_schema
from mycomodel.typed import schema_of
from tests.support import ANTHROPIC, ASK, COMPLETIONS, RESPONSES, codec, sent

STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
SHARED_KEYWORDS = {"type", "properties", "required", "additionalProperties", "items", "enum"}
SHARED_KEYWORDS |= {"anyOf", "$ref", "$defs", "title", "description", "format", "pattern"}


def strict_openai(schema):
    adapted, strict = openai_schema(schema)
    assert strict
    return adapted


each_provider = pytest.mark.parametrize("adapt", [anthropic_schema, strict_openai])


def holding(schema, **root):
    return {"type": "object", "properties": {"x": schema}, "required": ["x"], **root}


def adapted_field(adapt, schema, **root):
    given = holding(schema, **root)
    before = copy.deepcopy(given)
    adapted = adapt(given)
    assert given == before
    jsonschema.Draft202012Validator.check_schema(adapted)
    return adapted["properties"]["x"]


def noted(schema):
    return json.loads(schema["description"].rpartition("JSON Schema: ")[2])


def replies(node, root, depth=2):
    """Whatever a provider that enforces the schema may write. It knows only the strict subset."""
    assert node.keys() <= SHARED_KEYWORDS | {"minItems", "maxItems"}
    if "$ref" in node:
        assert len(node) == 1
        target = root["$defs"][node["$ref"].removeprefix("#/$defs/")]
        return replies(target, root, depth - 1) if depth else st.nothing()
    if "anyOf" in node:
        assert node.keys() <= {"anyOf", "title", "description"}
        return st.one_of([replies(branch, root, depth) for branch in node["anyOf"]])
    if "enum" in node:
        return st.sampled_from(node["enum"])
    if node["type"] == "array":
        if (items := replies(node["items"], root, depth)).is_empty:
            return st.builds(list)
        return st.lists(items, min_size=node.get("minItems", 0), max_size=node.get("maxItems", 2))
    if node["type"] == "object":
        assert node["additionalProperties"] is False
        fields = {name: replies(child, root, depth) for name, child in node["properties"].items()}
        required = {name: fields.pop(name) for name in node["required"]}
        return st.fixed_dictionaries(required, optional=fields)
    return {
        "string": st.text(max_size=3),
        "integer": st.integers() | st.just(2.0),
        "number": st.floats(allow_nan=False, allow_infinity=False),
        "boolean": st.booleans(),
        "null": st.none(),
    }[node["type"]]


class Colour(enum.Enum):
    RED = "red"


class Circle(Struct, tag=True):
    radius: float = 1.0


class Square(Struct, tag=True):
    colour: Annotated[Colour, Meta(description="Its fill.")] = Colour.RED


class Drawing(Struct):
    shapes: list[Circle | Square]
    main: Circle | Square | None = None
    size: Literal[1, "auto", None] = None


@dataclass
class Keywords:
    type: str
    properties: Circle
    minimum: int = 0
    required: list[str] = field(default_factory=list)
    default: bool | None = None


class Pair(Struct):
    first: Square
    second: Annotated[Square, Meta(description="The other.")]
    third: Square | None = None


class Cat(pydantic.BaseModel):
    kind: Literal["cat"] = "cat"


class Dog(pydantic.BaseModel):
    kind: Literal["dog"] = "dog"
    tricks: list[str] = pydantic.Field(default_factory=list)


class Home(pydantic.BaseModel):
    pet: Cat | Dog = pydantic.Field(discriminator="kind", description="The one pet.")
    guest: Cat | Dog = pydantic.Field(discriminator="kind")


class Tree(Struct):
    children: list["Tree"]
    twin: Annotated["Tree", Meta(description="Its twin.")] | None = None


def check_that_replies_parse(kind, schema, data):
    value = data.draw(replies(schema, schema))
    jsonschema.Draft202012Validator(schema_of(kind)).validate(value)
    GenerateOutput((Text(json.dumps(value)),), (), TurnEndReason.END_TURN).parse(kind)


@each_provider
@pytest.mark.parametrize(
    "kind", [Drawing, Keywords, Pair, Home, list[Cat], Circle | Square, Colour]
)
@settings(max_examples=25)
@given(data=st.data())
def test_a_reply_that_fits_the_adapted_schema_parses(adapt, kind, data):
    check_that_replies_parse(kind, adapt(schema_of(kind)), data)


@settings(max_examples=25)
@given(data=st.data())
def test_openai_takes_recursion(data):
    check_that_replies_parse(Tree, strict_openai(schema_of(Tree)), data)


@pytest.mark.parametrize("schema", [schema_of(Tree), holding({"anyOf": [{"$ref": "#"}, NULL]})])
def test_anthropic_refuses_recursion(schema):
    with pytest.raises(ValueError, match="contains itself"):
        anthropic_schema(schema)
    assert strict_openai(schema)["$defs"]


@each_provider
def test_names_and_defaults_that_look_like_keywords_are_left_alone(adapt):
    names = ["$ref", "$defs", "minimum", "default", "discriminator", "allOf", "title"]
    default = {"$ref": "#/nowhere", "minimum": 1}
    inner = {"type": "object", "properties": dict.fromkeys(names, STRING), "required": names}
    adapted = adapted_field(adapt, inner | {"default": default})
    assert adapted["properties"] == inner["properties"]
    assert noted(adapted) == {"default": default}


def test_refused_constraints_move_into_the_description():
    number = {"type": "integer", "minimum": 1, "description": "A count."}
    assert adapted_field(strict_openai, number) == number
    assert adapted_field(anthropic_schema, number) == INTEGER | {
        "description": 'A count.\n\nAlso follows this JSON Schema: {"minimum":1}'
    }
    array = {"type": "array", "items": STRING, "minItems": 2, "uniqueItems": True}
    assert noted(adapted_field(strict_openai, array)) == {"uniqueItems": True}
    assert noted(adapted_field(anthropic_schema, array)) == {"minItems": 2, "uniqueItems": True}
    assert adapted_field(anthropic_schema, array | {"minItems": 1})["minItems"] == 1


@each_provider
def test_strings_keep_only_known_formats_and_simple_patterns(adapt):
    for kept in ({"format": "date"}, {"pattern": r"^(?:\d{4}|x)+$"}):
        assert adapted_field(adapt, STRING | kept) == STRING | kept
    for moved in ({"format": "path"}, {"pattern": "(?!a)"}, {"pattern": r"\ba"}, {"maxLength": 3}):
        adapted = adapted_field(adapt, STRING | moved)
        assert (adapted.keys(), noted(adapted)) == ({"type", "description"}, moved)


def test_only_openai_needs_every_property():
    assert anthropic_schema(schema_of(Keywords))["required"] == ["type", "properties"]
    adapted = strict_openai(schema_of(Keywords))
    assert adapted["required"] == [*adapted["properties"]]
    assert noted(adapted["properties"]["minimum"]) == {"default": 0}


def test_openai_is_not_made_to_invent_a_value():
    class Contact(TypedDict):
        email: NotRequired[str]

    assert openai_schema(schema_of(Contact)) == (schema_of(Contact), False)
    assert anthropic_schema(schema_of(Contact))["required"] == []


@each_provider
def test_tuples_become_arrays(adapt):
    def tuple_of(kind):
        return adapted_field(adapt, schema_of(kind)["properties"]["value"])

    pair = tuple_of(tuple[int, int])
    assert pair["items"] == INTEGER
    assert (pair if adapt is strict_openai else noted(pair))["maxItems"] == 2
    older = adapted_field(adapt, {"type": "array", "items": [STRING, INTEGER]})
    for mixed in (tuple_of(tuple[str, int]), older):
        assert mixed["items"] == {"anyOf": [STRING, INTEGER]}
        assert noted(mixed)["prefixItems"] == [STRING, INTEGER]


@each_provider
@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"oneOf": [STRING, INTEGER]}, {"anyOf": [STRING, INTEGER]}),
        ({"const": "a"}, STRING | {"enum": ["a"]}),
        ({"type": "number", "enum": [1, 1.5]}, {"type": "number", "enum": [1, 1.5]}),
        ({"type": ["string", "null"], "enum": ["a"]}, STRING | {"enum": ["a"]}),
        (
            {"type": ["string", "null"], "format": "date"},
            {"anyOf": [STRING | {"format": "date"}, NULL]},
        ),
        (
            STRING | {"anyOf": [{"format": "date"}, {"format": "time"}]},
            {"anyOf": [STRING | {"format": "date"}, STRING | {"format": "time"}]},
        ),
        ({"$ref": "#/definitions/a~1b", "description": "Own."}, STRING | {"description": "Own."}),
        ({"allOf": [{"$ref": "#/definitions/a~1b"}]}, STRING | {"description": "Shared."}),
        (
            {"allOf": [holding(STRING), {"properties": {"y": NULL}, "required": ["y"]}]},
            {
                "type": "object",
                "properties": {"x": STRING, "y": NULL},
                "required": ["x", "y"],
                "additionalProperties": False,
            },
        ),
    ],
)
def test_other_spellings_are_rewritten(adapt, schema, expected):
    definitions = {"a/b": STRING | {"description": "Shared."}}
    assert adapted_field(adapt, schema, definitions=definitions) == expected


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (schema_of(dict[str, int]), "arbitrary keys"),
        (schema_of(dict[str, Any]), "arbitrary keys"),
        (schema_of(pydantic.RootModel[dict[str, Any]]), "arbitrary keys"),
        (holding(STRING, patternProperties={"^a": STRING}), "not listed"),
        (holding(STRING, required=["y"]), "not listed"),
        ({}, "any type"),
        (True, "any type"),
        ({"anyOf": [STRING, True]}, "any type"),
        ({"allOf": [STRING, False]}, "the schema false"),
        ({"type": "array"}, "any type"),
        ({"enum": [[1]]}, "enum"),
        ({"allOf": [STRING, INTEGER]}, "disagree"),
        (
            {"allOf": [holding(NULL, additionalProperties=False), {"properties": {"y": {}}}]},
            "allOf",
        ),
    ],
)
def test_what_cannot_be_expressed_is_an_error_or_not_strict(schema, cause):
    with pytest.raises(ValueError, match=rf"{cause}.*\(at \$\.x"):
        anthropic_schema(holding(schema))
    assert openai_schema(holding(schema)) == (holding(schema), False)


def test_a_definition_may_be_a_boolean():
    schema = holding({"$ref": "#/$defs/Any"}, **{"$defs": {"Any": True}})
    assert openai_schema(schema) == (schema, False)


def test_a_root_that_is_not_an_object_is_not_strict_for_openai():
    array = {"type": "array", "items": holding(STRING)}
    assert openai_schema(array) == (array, False)
    assert anthropic_schema(array)["items"]["additionalProperties"] is False


@each_provider
def test_a_root_reference_is_inlined(adapt):
    schema = {"$schema": "x", "$ref": "#/$defs/A", "$defs": {"A": holding(STRING)}}
    assert adapt(schema) == holding(STRING, additionalProperties=False)


def test_a_schema_over_openais_limits_is_not_strict():
    deep = STRING
    for level in range(1, 12):
        deep = holding(deep)
        assert openai_schema(deep)[1] == (level <= 10)
    assert not openai_schema(holding({"enum": [*range(1001)]}))[1]


def object_of(properties):
    return {"type": "object", "properties": properties, "required": [*properties]}


@pytest.mark.parametrize(
    ("make", "most"),
    [
        (lambda n: object_of({str(i): NULL for i in range(n)}), 5000),
        (lambda n: object_of({"a" * n: NULL}), 120_000),
        (lambda n: holding({"enum": ["a" * n]}), 119_999),
        (lambda n: holding({"enum": [f"{i:04}" for i in range(250)] + ["a" * n]}), 14_000),
        (lambda n: holding({"enum": [f"{i:0100}" for i in range(n)]}), 250),
    ],
)
def test_each_of_openais_sizes_is_kept_to(make, most):
    assert [openai_schema(make(size))[1] for size in (most, most + 1)] == [True, False]


def test_levels_count_through_shared_definitions():
    definitions = {"0": STRING}
    for level in range(1, 12):
        below = {"$ref": f"#/$defs/{level - 1}"}
        definitions[str(level)] = object_of({"a": below, "b": below})
        schema = {"$ref": f"#/$defs/{level}", "$defs": definitions}
        assert openai_schema(schema)[1] == (level <= 10)


@pytest.mark.parametrize("text", ['5"', "a\nb"])
def test_openai_takes_no_quote_or_line_break_in_a_literal(text):
    adapted = adapted_field(strict_openai, {"enum": [text]})
    assert (adapted.keys(), noted(adapted)) == ({"type", "description"}, {"enum": [text]})
    assert adapted_field(anthropic_schema, {"enum": [text]})["enum"] == [text]
    assert not openai_schema(object_of({text: NULL}))[1]


@pytest.mark.parametrize(
    ("kind", "constraint"),
    [
        (STRING, {"pattern": "^a", "format": "date"}),
        (INTEGER, {"minimum": 1}),
        ({"type": "array", "items": NULL}, {"minItems": 1, "maxItems": 2}),
    ],
)
def test_a_fine_tuned_model_gets_its_constraints_in_words(kind, constraint):
    adapted, strict = openai_schema(holding(kind | constraint), "ft:gpt-4.1:acme::1")
    assert strict
    assert noted(adapted["properties"]["x"]) == constraint


@each_provider
def test_a_shared_enum_is_sent_once(adapt):
    country = enum.Enum("Country", {f"C{i}": f"C{i}" for i in range(249)})
    adapted = adapt(schema_of(make_dataclass("Trip", [(name, country) for name in "abcde"])))
    assert json.dumps(adapted).count('"C248"') == 1


@each_provider
def test_a_shared_definition_can_be_extended(adapt):
    base = {"$ref": "#/$defs/Base"}
    both = object_of({"plain": base, "more": {"allOf": [base, object_of({"y": NULL})]}})
    adapted = adapt(both | {"$defs": {"Base": holding(STRING)}})
    assert adapted["properties"]["plain"] == base
    assert adapted["properties"]["more"]["required"] == ["x", "y"]


@each_provider
@pytest.mark.parametrize(
    "branch", [lambda name: {"required": [name]}, lambda name: object_of({name: NULL})]
)
def test_nested_unions_grow_linearly(adapt, branch):
    schema = STRING
    for _ in range(9):
        schema = holding(schema, anyOf=[branch(name) for name in "abcde"])
        schema["properties"] |= {name: dict(NULL) for name in "abcde"}
    adapted = adapt(holding(schema))
    jsonschema.Draft202012Validator.check_schema(adapted)
    assert len(json.dumps(adapted)) < 6 * len(json.dumps(schema))


def test_unions_that_multiply_each_other_are_given_up():
    many = [{"title": str(i)} for i in range(500)]
    schema = holding(STRING | {"anyOf": many, "oneOf": many})
    with pytest.raises(ValueError, match="so many combinations"):
        anthropic_schema(schema)
    assert openai_schema(schema) == (schema, False)


def test_shared_definitions_do_not_double_at_every_level():
    definitions = {"0": STRING}
    for level in range(1, 40):
        below = {"$ref": f"#/$defs/{level - 1}"}
        definitions[str(level)] = {"type": "object", "properties": {"a": below, "b": below}}
    adapted = anthropic_schema({"$ref": "#/$defs/39", "$defs": definitions})
    assert len(json.dumps(adapted)) < 10_000


@pytest.mark.parametrize("adapt", [anthropic_schema, openai_schema])
@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"$ref": "#/$defs/Gone"}, "leads to no definition"),
        ({"$ref": "other.json"}, "leads to no definition"),
        ({"type": "object", "properties": ["a"]}, "not a well-formed"),
        ("string", "not a well-formed"),
        ({"type": str}, "a value of type type"),
    ],
)
def test_a_malformed_schema_is_a_value_error(adapt, schema, cause):
    with pytest.raises(ValueError, match=cause):
        adapt(holding(schema))


def test_each_protocol_sends_its_own_adaptation():
    def body(protocol, kind):
        return sent(codec(protocol), ASK, output_schema=kind)

    form = body(ANTHROPIC, Drawing)["output_config"]["format"]
    assert form["schema"] == anthropic_schema(schema_of(Drawing))
    with pytest.raises(GenerateError, match="arbitrary keys"):
        body(ANTHROPIC, dict[str, int])
    for kind in (Drawing, dict[str, int]):
        for form in (
            body(RESPONSES, kind)["text"]["format"],
            body(COMPLETIONS, kind)["response_format"]["json_schema"],
        ):
            assert (form["schema"], form["strict"]) == openai_schema(schema_of(kind))
