"""The providers' full schemas, from the official SDKs' types or from an OpenAPI file."""

import importlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import pydantic
import yaml

from schemas.selection import Schema, Selection

# For each root: the SDK's type, and the OpenAPI path.
ROOTS = {
    "anthropic": {
        "request": "anthropic.types.message_create_params:MessageCreateParamsStreaming /messages",
        "event": "anthropic.types:RawMessageStreamEvent /messages",
        "count": "anthropic.types:MessageTokensCount /messages/count_tokens",
    },
    "responses": {
        "request": "openai.types.responses.response_create_params:ResponseCreateParamsStreaming"
        " /responses",
        "event": "openai.types.responses:ResponseStreamEvent /responses",
        "count": "openai.types.responses:InputTokenCountResponse /responses/input_tokens",
    },
    "completions": {
        "request": "openai.types.chat.completion_create_params:CompletionCreateParamsStreaming"
        " /chat/completions",
        "event": "openai.types.chat:ChatCompletionChunk /chat/completions",
    },
}
_OPERATION_PARTS = {
    "request": ("requestBody", "content", "application/json", "schema"),
    "event": ("responses", "200", "content", "text/event-stream", "schema"),
    "count": ("responses", "200", "content", "application/json", "schema"),
}


@dataclass(frozen=True)
class Upstream:
    """A schema, and the document in which its references resolve."""

    root: Schema
    document: Schema

    def alternatives(self, node: Schema) -> Iterator[Schema]:
        """The plain schemas that a node allows, with references and unions opened."""
        if "$ref" in node:
            steps = node["$ref"].split("/")[1:]
            yield from self.alternatives(reduce(dict.__getitem__, steps, self.document))
        elif members := node.get("anyOf") or node.get("oneOf"):
            for member in members:
                yield from self.alternatives(member)
        elif "allOf" in node:
            parts = [next(self.alternatives(part)) for part in node["allOf"]]
            yield merged(parts) if len(parts) > 1 else parts[0]
        elif isinstance(node.get("type"), list):
            yield from ({**node, "type": name} for name in node["type"])
        else:
            yield node


def merged(objects: list[Schema]) -> Schema:
    """One object with the fields of all."""
    return {
        "type": "object",
        "properties": {k: v for part in objects for k, v in part.get("properties", {}).items()},
        "required": [name for part in objects for name in part.get("required", ())],
    }


def roots_of(selection: Selection, openapi_files: list[Path]) -> dict[str, Upstream]:
    if selection.documents:
        return {name: Upstream(schema, schema) for name, schema in selection.documents().items()}
    roots = from_sdk(selection.module)
    for file in openapi_files:
        roots |= from_openapi(selection.module, file)
    return roots


def from_sdk(module: str) -> dict[str, Upstream]:
    roots = {}
    for name, source in ROOTS[module].items():
        package, attribute = source.split()[0].split(":")
        sdk_type = getattr(importlib.import_module(package), attribute)
        schema = pydantic.TypeAdapter(sdk_type).json_schema()
        roots[name] = Upstream(schema, schema)
    return roots


def from_openapi(module: str, file: Path) -> dict[str, Upstream]:
    """The roots that an OpenAPI file, in JSON or YAML, describes."""
    document = yaml.safe_load(file.read_bytes())
    roots = {}
    for name, source in ROOTS[module].items():
        path = source.split()[1]
        node: Any = document["paths"].get(path) or document["paths"].get("/v1" + path, {})
        for step in ("post", *_OPERATION_PARTS[name]):
            node = {str(key): value for key, value in node.items()}.get(step, {})
        if node:
            roots[name] = Upstream(node, document)
    return roots
