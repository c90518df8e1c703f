"""Cuts a selection out of the upstream schemas, and lists what it leaves behind."""

import re
from typing import Any

from schemas.selection import ANY, OBJECT, STRING, Choice, Schema, Selection, Struct, Union
from schemas.upstream import Upstream, merged

_TAG_FIELDS = ("type", "role")
_MOST_VALUES_LISTED = 12  # Longer lists, such as model names, change weekly and tell us nothing.


class DriftError(Exception):
    """Upstream has changed in a way that a person must look at."""


def slice_schemas(selection: Selection, roots: dict[str, Upstream]) -> tuple[Schema, list[str]]:
    """The schema to generate from, and one line for each thing that we skip."""
    definitions: dict[str, Schema] = {}
    skipped: set[str] = set()
    for name, choice in selection.roots.items():
        slicer = _Slicer(roots[name], name == "request", definitions, skipped)
        try:
            slicer.shape(roots[name].root, choice, name)
        except DriftError as error:
            raise DriftError(f"{selection.module}: {error}") from None
    return {"$defs": definitions}, [f"{selection.module} {line}" for line in sorted(skipped)]


class _Slicer:
    def __init__(
        self, upstream: Upstream, sending: bool, definitions: dict[str, Schema], skipped: set[str]
    ) -> None:
        self.upstream = upstream
        self.sending = sending
        self.definitions = definitions
        self.skipped = skipped

    def shape(self, node: Schema, choice: Choice | None, place: str) -> list[Schema]:
        """The alternatives of a field's type, with its objects narrowed to `choice`."""
        shapes: list[Schema] = []
        objects = []
        for option in self.upstream.alternatives(node):
            if option.get("type") == "array":
                items = self.shape(option.get("items", {}), choice, place)
                shapes.append({"type": "array", "items": _one_of(items)})
            elif option.get("type") == "object" or "properties" in option:
                objects.append(option)
            elif option.get("type") != "null":
                shapes.append(self._scalar(option, place))
        if objects:
            shapes += self._choose(objects, choice, place) if choice else [OBJECT]
        elif choice and not any(shape.get("type") == "array" for shape in shapes):
            raise DriftError(f"{place} no longer holds an object")
        if STRING in shapes:
            shapes = [shape for shape in shapes if shape.get("type") != "string"] + [STRING]
        return [shape for n, shape in enumerate(shapes) if shape not in shapes[:n]]

    def _scalar(self, node: Schema, place: str) -> Schema:
        plain = {"type": node["type"]} if "type" in node else {}
        values = _values(node)
        if self.sending and values and plain == STRING:
            return {**plain, "enum": values}
        if not self.sending and 1 < len(values) <= _MOST_VALUES_LISTED:
            self.skipped.update(f"{place} may be {value}" for value in values)
        return plain

    def _choose(self, objects: list[Schema], choice: Choice, place: str) -> list[Schema]:
        members = choice.members if isinstance(choice, Union) else [choice]
        references = [
            self._define(member, self._find(member, objects, place)) for member in members
        ]
        taken = {tag for member in members for tag in member.tag.split()}
        rest = sorted({tag for option in objects for tag in self._tags(option)} - taken)
        if taken:
            self.skipped.update(f"{place} <{tag}>" for tag in rest)
        if isinstance(choice, Struct):
            return [ANY] if choice.deferred else references
        if choice.skips_rest:
            references += [self._define(_empty(tag), {}) for tag in rest]
        union: Schema = {"oneOf": references}
        if not self.sending:
            union["discriminator"] = {"propertyName": "type"}
        elif choice.passes_dicts:
            references.append(OBJECT)
        reference = self._keep(choice.name, union)
        return [OBJECT if choice.deferred else reference]

    def _find(self, struct: Struct, objects: list[Schema], place: str) -> Schema:
        """The upstream object that a struct stands for."""
        if not struct.upstream:
            return {}
        wanted = {name.rstrip("!?") for name in (*struct.fields.split(), *struct.nested)}

        def misfit(option: Schema) -> tuple[int, int]:
            lacks = wanted - option.get("properties", {}).keys()
            return len(lacks), len(set(option.get("required", ())) - wanted)

        found = []
        for tag in struct.tag.split() or [""]:
            matching = [option for option in objects if not tag or tag in self._tags(option)]
            if not matching:
                raise DriftError(f"{place} <{tag}> is gone upstream")
            found.append(min(matching, key=misfit))
        return merged(found)

    def _tags(self, node: Schema) -> list[str]:
        return self._tag_values(node, self._tag_field(node))

    def _tag_field(self, node: Schema) -> str:
        return next((name for name in _TAG_FIELDS if name in node.get("properties", {})), "type")

    def _tag_values(self, node: Schema, field: str) -> list[str]:
        options = self.upstream.alternatives(node.get("properties", {}).get(field, {}))
        return [value for option in options for value in _values(option)]

    def _define(self, struct: Struct, node: Schema) -> Schema:
        offered = node.get("properties", {})
        demanded = set(node.get("required", ())) if self.sending else set()
        properties: dict[str, Schema] = {}
        required = []
        if len(struct.tag.split()) == 1:
            properties[self._tag_field(node)] = {"type": "string", "const": struct.tag}
            required.append(self._tag_field(node))
        selected = {**dict.fromkeys(struct.fields.split()), **struct.nested, **struct.overlay}
        for marked, choice in selected.items():
            name = marked.rstrip("!?")
            if marked in struct.overlay:
                shapes = self._overlay(choice)
            elif name in offered:
                assert choice is None or isinstance(choice, Choice)
                shapes = self.shape(offered[name], choice, f"{struct.name}.{name}")
            else:
                raise DriftError(f"{struct.name}.{name} is gone upstream")
            if marked.endswith("!") or (name in demanded and not marked.endswith("?")):
                required.append(name)
                properties[name] = _one_of(shapes)
            elif self.sending:
                properties[name] = _one_of(shapes)
            else:
                # Required with a default, it is generated as `= None`, which tests quicker than
                # `UNSET`. In what we read, null and absent mean the same.
                required.append(name)
                properties[name] = {**_one_of([*shapes, {"type": "null"}]), "default": None}
        for name in offered.keys() - properties.keys():
            if name in demanded:
                raise DriftError(f"{struct.name}.{name} is now required upstream")
            if name != "type":
                self.skipped.add(f"{struct.name}.{name}")
        definition = {"type": "object", "properties": properties, "required": required}
        return self._keep(struct.name, definition)

    def _overlay(self, given: Any) -> list[Schema]:
        """A list gives alternatives, and a list inside it is an array."""
        if isinstance(given, Struct):
            return [self._define(given, {}) if not given.upstream else _reference(given.name)]
        if not isinstance(given, list):
            return [given]
        return [
            {"type": "array", "items": _one_of(self._overlay(option))}
            if isinstance(option, list)
            else self._overlay(option)[0]
            for option in given
        ]

    def _keep(self, name: str, definition: Schema) -> Schema:
        self.definitions.setdefault(name, definition)
        return _reference(name)


def _empty(tag: str) -> Struct:
    return Struct("Skipped" + re.sub(r"[._]", "", tag.title()), tag=tag, upstream=False)


def _values(node: Schema) -> list[Any]:
    return (
        [node["const"]] if "const" in node else [v for v in node.get("enum", ()) if v is not None]
    )


def _reference(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _one_of(shapes: list[Schema]) -> Schema:
    return shapes[0] if len(shapes) == 1 else {"anyOf": shapes}
