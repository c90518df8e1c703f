"""Tool schemas as MCP servers write them, under each server's rules."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import mycomodel as myco
from mycomodel.protocols.encoding.tools import ToolRules, map_names
from mycomodel.testing import FakeProvider, Turn
from tests.support import ANTHROPIC, ASK, COMPLETIONS, RESPONSES

STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
UNIONS = {"anyOf", "oneOf", "allOf"}

CLAUDE = ("anthropic", ANTHROPIC, "claude-sonnet-4-5")
CLAUDE_BY_GATEWAY = ("openrouter", COMPLETIONS, "anthropic/claude-sonnet-4.5")
OPENAI = ("openai", RESPONSES, "gpt-4.1")
OPENAI_CHAT = ("openai", COMPLETIONS, "gpt-4.1")
OLLAMA = ("ollama", COMPLETIONS, "smol")
OLLAMA_OWN = ("ollama", myco.Protocol.OLLAMA_CHAT, "smol")
GEMINI = ("gemini", myco.Protocol.GEMINI_GENERATE_CONTENT, "gemini-2.5-flash")
LENIENT = ("generic", COMPLETIONS, "some-model")
DEMANDING = [CLAUDE, CLAUDE_BY_GATEWAY, OPENAI, OPENAI_CHAT, OLLAMA, OLLAMA_OWN]
ROUTES = [*DEMANDING, GEMINI, LENIENT]

each_route = pytest.mark.parametrize("route", ROUTES, ids=str)
each_demanding_route = pytest.mark.parametrize("route", DEMANDING, ids=str)


@pytest.fixture(scope="module")
def provider():
    with FakeProvider() as fake:
        yield fake


@pytest.fixture
def send(provider):
    def send(route, schema):
        """The description and the schema that arrive, in a request that the fake accepts."""
        server, protocol, api_id = route
        tools = [myco.ToolSpec("f", "Does it.", schema)]
        before = json.dumps(schema)
        model = provider.model(protocol, api_id, server=server)
        myco.blocking(model).generate(ASK, tools=tools).output()
        assert json.dumps(schema) == before
        [tool] = offered(provider.requests.pop())
        [key] = tool.keys() & {"parameters", "input_schema", "parametersJsonSchema"}
        return tool["description"], tool[key]

    return send


def offered(request):
    tools = request.body["tools"]
    return tools[0].get("functionDeclarations") or [tool.get("function", tool) for tool in tools]


def object_of(required=(), **properties):
    return {"type": "object", "properties": properties, "required": [*required]}


def nodes(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from nodes(child)


def check_rules(route, schema):
    assert schema["type"] == "object"
    if route in (GEMINI, LENIENT):
        return
    Draft202012Validator.check_schema(schema)
    assert not UNIONS & schema.keys()
    if route in (OPENAI, OPENAI_CHAT):
        assert "properties" in schema
        assert not {"not", "enum", "$ref"} & schema.keys()
        arrays = [node for node in nodes(schema) if "array" in node.get("type", ())]
        assert all(isinstance(node["items"], dict) for node in arrays)
    if route in (OLLAMA, OLLAMA_OWN):
        assert not any({"$ref", "$defs", "oneOf", "const"} & node.keys() for node in nodes(schema))


LEAVES = [
    (STRING, "a"),
    ({"type": "integer", "minimum": 1}, 2),
    ({"const": "x"}, "x"),
    ({"type": "string", "enum": ["y", "z"]}, "z"),
    ({"type": "array"}, [1, "a"]),
    ({"type": ["array", "null"], "items": True}, [[]]),
    ({"type": "array", "prefixItems": [STRING], "items": False}, ["a"]),
    ({"type": "object"}, {"k": 1}),
    (True, None),
]


class Generated:
    """Draws schemas, each with an instance that gives only the properties that it describes."""

    def __init__(self, draw):
        self.draw = draw
        self.home = draw(st.sampled_from(["$defs", "definitions"]))
        self.definitions = {}

    def pick(self, *options):
        return self.draw(st.sampled_from(options))

    def define(self, schema, instance):
        name = f"D{len(self.definitions)}"
        self.definitions[name] = schema, instance
        return {"$ref": f"#/{self.home}/{name}"}, instance

    def value(self, depth):
        match self.pick("leaf", "again", "array", "union", "define", "object") if depth else "leaf":
            case "again" if self.definitions:
                name = self.pick(*self.definitions)
                return {"$ref": f"#/{self.home}/{name}"}, self.definitions[name][1]
            case "array":
                schema, instance = self.value(depth - 1)
                return {"type": "array", "items": schema}, [instance]
            case "union":
                schema, instance = self.value(depth - 1)
                return {"anyOf": [self.value(depth - 1)[0], schema]}, instance
            case "define":
                return self.define(*self.value(depth - 1))
            case "object":
                return self.object(depth - 1)
        return self.pick(*LEAVES)

    def object(self, depth, names="abc"):
        fields = {name: self.value(depth) for name in names if self.pick(True, False)}
        required = [name for name in fields if self.pick(True, False)]
        schema = object_of(required, **{name: field[0] for name, field in fields.items()})
        if self.pick(False, False, True):
            schema["properties"]["again"] = {"$ref": "#"}
        return schema, {name: field[1] for name, field in fields.items()}

    def root(self, depth):
        match kind := self.pick("anyOf", "oneOf", "allOf", "define", "object") if depth else "":
            case "define":
                return self.define(*self.root(depth - 1))
            case "allOf":
                (first, one), (second, other) = self.root(depth - 1), self.object(1, f"{depth}")
                return {"allOf": [first, second]}, one | other
            case "anyOf" | "oneOf":
                branches = [self.root(depth - 1) for _ in range(self.pick(1, 2, 3))]
                own, given = self.object(1, f"{depth}") if self.pick(True, False) else ({}, {})
                tag = f"tag{depth}"
                tagged = [
                    {"allOf": [schema], **object_of([tag], **{tag: {"const": f"t{index}"}})}
                    for index, (schema, _) in enumerate(branches)
                ]
                index = self.pick(*range(len(branches)))
                return own | {kind: tagged}, given | branches[index][1] | {tag: f"t{index}"}
        return self.object(2)


@st.composite
def schemas_with_instances(draw):
    generated = Generated(draw)
    schema, instance = generated.root(2)
    definitions = {name: found[0] for name, found in generated.definitions.items()}
    return schema | {generated.home: definitions}, instance


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(schemas_with_instances())
def test_every_server_takes_a_generated_schema_and_its_instances_still_fit(send, case):
    schema, instance = case
    Draft202012Validator(schema).validate(instance)
    for route in ROUTES:
        _, adapted = send(route, schema)
        check_rules(route, adapted)
        Draft202012Validator(adapted).validate(instance)
        if not UNIONS & adapted.keys() and "$ref" not in adapted:
            assert instance.keys() <= adapted["properties"].keys()


@pytest.mark.parametrize("route", [CLAUDE, CLAUDE_BY_GATEWAY, OPENAI, LENIENT], ids=str)
def test_what_is_accepted_goes_byte_for_byte(send, route):
    shared = {"$ref": "#/definitions/Name"}
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "definitions": {"Name": STRING, "Unused": {"default": None}},
        **object_of(["b"], b=shared, a={"oneOf": [shared, NULL]}, c={"$ref": "#"}),
        "x-vendor": {"type": "array", "required": None},
    }
    assert json.dumps(send(route, schema)) == json.dumps(["Does it.", schema])


def test_only_the_servers_that_need_it_get_items_and_properties(send):
    bare = object_of(tags={"type": "array"})
    assert send(OPENAI, bare)[1] == object_of(tags={"type": "array", "items": {}})
    assert send(OPENAI, {"type": "object"})[1] == {"type": "object", "properties": {}}
    assert send(CLAUDE, bare)[1] == bare
    assert send(CLAUDE, {"type": "object"})[1] == {"type": "object"}


@each_demanding_route
def test_a_root_union_becomes_one_object_and_a_note(send, route):
    link = object_of(["kind", "url"], kind={"const": "link"}, url=STRING, size=INTEGER)
    note = object_of(["kind", "text"], kind={"const": "note"}, text=STRING, size=STRING)
    description, schema = send(route, {"oneOf": [link, note, NULL]})
    assert schema == object_of(
        ["kind"],
        kind=STRING | {"enum": ["link", "note"]},
        url=STRING,
        size={"anyOf": [INTEGER, STRING]},
        text=STRING,
    )
    assert description.startswith("Does it.\n\n")
    union = Draft202012Validator(json.loads(description.partition("JSON Schema: ")[2]))
    assert union.is_valid({"kind": "link", "url": "a"})
    assert not union.is_valid({"kind": "link", "text": "a"})


@each_demanding_route
def test_a_reference_into_a_branch_outlives_the_union(send, route):
    branches = [object_of(a=INTEGER), object_of(b={"$ref": "#/anyOf/0/properties/a"})]
    assert send(route, {"anyOf": branches})[1]["properties"] == {"a": INTEGER, "b": INTEGER}


@each_route
def test_a_root_reference_is_resolved_except_for_claude(send, route):
    schema = {"$ref": "#/$defs/A", "$defs": {"A": object_of(["a"], a=STRING)}}
    as_written = {"type": "object", "properties": {}} | schema
    is_claude = route in (CLAUDE, CLAUDE_BY_GATEWAY)
    assert send(route, schema)[1] == (as_written if is_claude else schema["$defs"]["A"])


@each_demanding_route
@pytest.mark.parametrize(
    ("field", "fits", "misfits"),
    [
        ({"type": "array", "items": [STRING], "additionalItems": INTEGER}, ["a", 1], [1]),
        ({"type": "array", "items": [STRING], "additionalItems": False}, ["a"], ["a", "b"]),
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, 1, 0),
        ({"type": "object", "properties": None, "required": None, "description": None}, {}, 1),
        ({"type": "object", "properties": {"a": STRING | {"required": True}}}, {"a": ""}, {}),
    ],
)
def test_older_drafts_and_nulls_are_respelled(send, route, field, fits, misfits):
    _, schema = send(route, object_of(x=field))
    check_rules(route, schema)
    assert [Draft202012Validator(schema).is_valid({"x": x}) for x in (fits, misfits)] == [1, 0]


@each_route
def test_blanks_that_no_draft_allows_are_mended_everywhere(send, route):
    blank = {"type": "object", "properties": [], "required": None}
    mended = {"type": "object", "properties": {}}
    assert send(route, blank)[1] == mended
    assert send(route, object_of(a=blank))[1] == object_of(a=mended)


@each_route
def test_a_reference_to_nothing_is_dropped_except_for_claude(send, route):
    schema = object_of(a={"$ref": "#/components/schemas/Gone", "description": "Own."})
    is_claude = route in (CLAUDE, CLAUDE_BY_GATEWAY)
    assert send(route, schema)[1] == (schema if is_claude else object_of(a={"description": "Own."}))


def test_ollama_gets_only_keywords_that_it_passes_on(send):
    name = {"$ref": "#/$defs/Name"}
    schema = object_of(
        a={"allOf": [name], "description": "Own."},
        b={"oneOf": [name, {"const": 1}]},
        c=True,
        d={"$ref": "#/components/schemas/Gone"},
    )
    assert send(OLLAMA, schema | {"$defs": {"Name": STRING}})[1] == object_of(
        a=STRING | {"description": "Own."}, b={"anyOf": [STRING, {"enum": [1]}]}, c={}, d={}
    )


def test_inlining_stops_where_a_type_contains_itself(send):
    node = object_of(name=STRING, parent={"$ref": "#/$defs/Node"})
    schema = object_of(node={"$ref": "#/$defs/Node"}) | {"$defs": {"Node": node}}
    inlined = send(OLLAMA, schema)[1]["properties"]["node"]["properties"]
    assert inlined["name"] == STRING
    assert inlined["parent"]["type"] == "object"
    assert "Node" in inlined["parent"]["description"]


@each_route
@pytest.mark.parametrize(
    "twice", [lambda below: object_of(a=below, b=below), lambda below: {"anyOf": [below, below]}]
)
def test_definitions_do_not_double_at_every_level(send, route, twice):
    definitions = {"0": object_of(deepest=STRING)}
    for level in range(1, 30):
        definitions[str(level)] = twice({"$ref": f"#/$defs/{level - 1}"})
    adapted = json.dumps(send(route, definitions["29"] | {"$defs": definitions})[1])
    assert "deepest" in adapted
    assert len(adapted) < (200_000 if route in (OLLAMA, OLLAMA_OWN) else 10_000)


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (STRING, "must have the type 'object'"),
        ({"$ref": "#/$defs/A", "$defs": {"A": STRING}}, "must have the type 'object'"),
        ({"properties": ["a"]}, "is not a well-formed"),
        ({"anyOf": 3}, "is not a well-formed"),
    ],
)
def test_a_schema_that_cannot_work_names_its_tool(send, schema, cause):
    with pytest.raises(myco.GenerateError, match=f"'f' {cause}"):
        send(OPENAI, schema)


@each_route
async def test_refused_names_are_mapped_out_and_back(route):
    server, protocol, api_id = route
    names = ["repo.stats", "repo/stats", "repo_stats", "天気", "3d", "x" * 200, "x" * 201]
    tools = [myco.ToolSpec(name, "", {}) for name in names]

    def call_each(request):
        return Turn(*(myco.ToolUse(tool["name"], {}) for tool in offered(request)))

    async with FakeProvider(call_each, server=server) as fake:
        model = fake.model(protocol, api_id, tools=tools)
        output = await model.generate(ASK).output()
        assert [call.name for call in output.tool_uses] == names
        results = myco.ToolResults([myco.ToolResult("Done.")] * len(names))
        await model.generate([*ASK, output.message, results]).output()
    assert "repo/stats" not in json.dumps(fake.requests[-1].body)


def test_a_name_may_have_to_start_with_a_letter():
    tools = [myco.ToolSpec(name, "", {}) for name in ("3d", "_a", "-" * 64)]
    mapped = map_names(tools, ToolRules(starts_with_letter=True))
    assert mapped == {"3d": "_3d", "-" * 64: "_" + "-" * 63}


@each_route
def test_a_schema_that_is_edited_between_calls_goes_as_it_then_is(send, route):
    schema = {"type": "object", "properties": {"a": {"type": "string"}}}
    first = json.dumps(send(route, schema))
    schema["properties"]["a"]["type"] = "integer"
    assert json.dumps(send(route, schema)) == first.replace("string", "integer") != first
    assert json.dumps(send(route, {"type": "object", "properties": {"a": STRING}})) == first
