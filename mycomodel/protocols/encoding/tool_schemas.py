"""A tool's input schema, changed only where the server would refuse it or lose part of it.

The adapted schema takes the inputs that the original describes, so calls need no translation back.
Claude's signatures cover the tools: a change to what it accepts costs stored histories their
signed thinking.
"""

from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from mycomodel._util import json_text
from mycomodel._util.json_schema import (
    Schema,
    definition_name,
    has_broken_pointer,
    inline,
    map_subschemas,
    merge,
)
from mycomodel.protocols.encoding.root_unions import UNIONS, flatten_root

# How many bytes inlining may spend on the second and later uses of definitions.
_REPEATS_PER_BYTE = 8
_FREE_REPEATS = 30_000

_NOT_AT_OPENAI_ROOT = UNIONS | {"enum", "const", "not"}
_NEVER_NULL = frozenset(
    {"type", "properties", "required", "additionalProperties", "items", "enum"}
    | {"title", "description", "format", "pattern", "examples", "$defs", "definitions"}
    | UNIONS
)


class SchemaRules(NamedTuple):
    style: str
    """A value of `Dialect.tool_schemas`."""
    is_anthropic: bool
    """The schema must be valid in draft 2020-12, with no union at its root."""


@lru_cache(maxsize=512)
def adapt_tool_schema(encoded: bytes, rules: SchemaRules) -> tuple[Schema, str]:
    """The schema to send, and a note for the description of what it no longer says.

    Raises `ValueError`. Programs pass the same tools in each call, hence the cache and the bytes.
    Calls share the schema that is returned, so it must not be changed.
    """
    try:
        return _adapt(json_text.decode(encoded), rules, len(encoded))
    except RecursionError:
        raise ValueError("is nested too deeply") from None
    except (TypeError, AttributeError) as error:
        raise ValueError(f"is not a well-formed JSON Schema: {error}") from None


def _adapt(schema: Schema, rules: SchemaRules, size: int) -> tuple[Schema, str]:
    schema = _without_blanks(schema)
    is_lenient = rules.style == "any" and not rules.is_anthropic
    refused = _NOT_AT_OPENAI_ROOT if rules.style == "openai" else UNIONS
    is_outdated = not is_lenient and _in_current_draft(schema) != schema
    has_refused_root = not is_lenient and not refused.isdisjoint(schema)
    # Claude reads a schema as it is written. Chat templates list only the root's `properties`.
    reads_as_written = rules.is_anthropic and rules.style == "any"
    hides_root = "$ref" in schema and not reads_as_written
    is_broken = not reads_as_written and has_broken_pointer(schema)
    needs_inlining = rules.style == "inline" and b'"$ref"' in json_text.encode(schema)

    if is_outdated or has_refused_root or hides_root or is_broken or needs_inlining:
        # A `$ref` may point anywhere, also into the parts that are about to move.
        schema = inline(schema, missing={}).schema
    if is_outdated:
        schema = _in_current_draft(schema)
    note = ""
    if not is_lenient and not refused.isdisjoint(schema):
        schema, note = flatten_root(schema, refused)
    schema = _as_object(schema)
    if rules.style == "openai":
        schema = _everywhere(schema | {"properties": schema.get("properties", {})}, _with_items)
    elif rules.style == "inline":
        schema = _without_refs(schema, _FREE_REPEATS + _REPEATS_PER_BYTE * size)
        schema = _everywhere(schema, _in_basic_keywords)
    return schema, note


def _as_object(schema: Schema) -> Schema:
    if "type" not in schema:
        return {"type": "object", "properties": {}} | schema
    kinds = schema["type"]
    if "object" not in (kinds if isinstance(kinds, list) else [kinds]):
        raise ValueError("must have the type 'object'")
    return schema | {"type": "object"}


def _everywhere(node: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """`change` gets a copy of each schema in the tree, from the leaves up."""

    def visit(child: Schema) -> Schema:
        return change(map_subschemas(child, visit))

    return visit(node)


def _without_blanks(node: Schema) -> Schema:
    """Mend what no draft allows: a null for "not given", and PHP's `[]` for an empty object."""
    node = {key: v for key, v in node.items() if v is not None or key not in _NEVER_NULL}
    if node.get("properties") == []:
        node["properties"] = {}
    return map_subschemas(node, _without_blanks)


def _in_current_draft(node: Schema) -> Schema:
    """Respell what older drafts allow."""
    node = dict(node)
    if isinstance(node.get("items"), list):
        if positions := node.pop("items"):
            node["prefixItems"] = positions
        if "additionalItems" in node:
            node["items"] = node.pop("additionalItems")
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(node.get(exclusive), bool) and node.pop(exclusive) and bound in node:
            node[exclusive] = node.pop(bound)
    if isinstance(node.get("required"), bool):
        del node["required"]
    if "properties" in node:
        children = node["properties"].items()
        if marked := [n for n, c in children if isinstance(c, dict) and c.get("required") is True]:
            node["required"] = [*dict.fromkeys([*node.get("required", ()), *marked])]
    return map_subschemas(node, _in_current_draft)


def _with_items(node: Schema) -> Schema:
    """OpenAI wants an object for each array's `items`; `true` and `false` will not do."""
    kinds = node.get("type")
    is_array = "array" in (kinds if isinstance(kinds, list) else [kinds])
    if is_array and not isinstance(node.get("items"), dict):
        if node.get("items") is False:
            node.setdefault("maxItems", len(node.get("prefixItems", ())))
        node["items"] = {}
    return node


def _without_refs(root: Schema, allowance: int) -> Schema:
    """Write each definition out where it is used, the shallowest uses first.

    Its first use is free. Inside itself, or once the allowance is spent, only its type is given.
    """
    definitions = root.get("$defs", {})
    sizes = {name: len(json_text.encode(node)) for name, node in definitions.items()}
    waiting: deque[tuple[Schema, tuple[str, ...]]] = deque()
    written = set()

    def copy(node: Schema, inside: tuple[str, ...]) -> Schema:
        copied = map_subschemas(node, lambda child: copy(child, inside))
        if "$ref" in copied:
            waiting.append((copied, inside))
        return copied

    schema = copy({key: value for key, value in root.items() if key != "$defs"}, ())
    while waiting:
        node, inside = waiting.popleft()
        name = definition_name(node.pop("$ref"))
        cost = sizes[name] if name in written else 0
        if name in inside or cost > allowance:
            target = {"description": f"Has the form of {name}, as given elsewhere in this schema."}
            if "type" in definitions[name]:
                target["type"] = definitions[name]["type"]
        else:
            allowance -= cost
            written.add(name)
            target = copy(definitions[name], (*inside, name))
        node["allOf"] = [target, *node.get("allOf", ())]
    return schema


def _in_basic_keywords(node: Schema) -> Schema:
    """Ollama erases `allOf`, `oneOf` and `const`, and refuses a boolean for a schema."""
    if parts := node.pop("allOf", None):
        merged: Schema = {}
        for part in [*map(_as_dict, parts), node]:
            merged = merge(merged, part)
        node = merged if "allOf" not in merged else node | {"allOf": parts}
    if "oneOf" in node and "anyOf" not in node:
        node["anyOf"] = node.pop("oneOf")
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if "anyOf" in node:
        node["anyOf"] = [_as_dict(branch) for branch in node["anyOf"]]
    if "properties" in node:
        node["properties"] = {
            # Merging leaves an `allOf` where two parts describe one property.
            name: _in_basic_keywords(dict(child)) if _is_bare_all_of(child) else _as_dict(child)
            for name, child in node["properties"].items()
        }
    return node


def _is_bare_all_of(node: Any) -> bool:
    return isinstance(node, dict) and node.keys() == {"allOf"}


def _as_dict(node: Schema | bool) -> Schema:
    if isinstance(node, bool):
        return {} if node else {"not": {}}
    return node
