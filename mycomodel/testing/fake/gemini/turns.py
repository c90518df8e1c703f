"""Gemini's rules for `contents`."""

from collections.abc import Iterator
from typing import Any

from mycomodel.testing.fake.checks import Json, check_image_bytes, require
from mycomodel.testing.fake.gemini.models import Gemini
from mycomodel.testing.fake.gemini.signatures import DATA_FIELDS, check_signature
from mycomodel.testing.fake.seals import Notary

_IN_RESULTS = ("image/png", "image/jpeg", "image/webp", "application/pdf", "text/plain")
_CHECKED_IMAGES = ("image/png", "image/jpeg", "image/webp", "image/gif")
_MEDIA_KINDS = ("image/", "audio/", "video/", "text/", "application/pdf", "application/json")


def check_contents(contents: list[Json], model: Gemini, on_vertex: bool, notary: Notary) -> None:
    require(contents, "contents", "contents is not specified")
    calls: list[Json] = []
    unsigned = ""
    has_user_turn = False
    for index, content in enumerate(contents):
        where, role = f"contents[{index}]", content.get("role", "user")
        parts = content.get("parts", [])
        require(role in ("user", "model"), where, "Please use a valid role: user, model.")
        require(parts, where, "parts must not be empty")
        for place, part in enumerate(parts):
            _check_part(part, role, model, on_vertex, f"{where}.parts[{place}]")
            check_signature(part, notary, f"{where}.parts[{place}]")
        if role == "model":
            made = [part for part in parts if "functionCall" in part]
            require(has_user_turn or not made, where, "a function call must follow a user turn")
            if made and "thoughtSignature" not in made[0]:
                unsigned = unsigned or where
            calls += [part["functionCall"] for part in made]
            continue
        results = [part["functionResponse"] for part in parts if "functionResponse" in part]
        _check_pairing(calls, results, where)
        is_mixed = 0 < len(results) < len(parts)
        require(
            not (is_mixed and on_vertex and model.since(3)),
            where,
            "a turn with function responses may hold nothing else",
        )
        calls, has_user_turn = [], True
        unsigned = unsigned if results else ""
    require(not calls, "contents", "the last function calls have no responses")
    require(
        not unsigned or not model.since(3), unsigned, "Function call is missing a thought_signature"
    )
    if model.since(3, 6) or (model.since(3, 5) and "lite" in model.name):
        require(role == "user", "contents", "Requests ending with a model turn are not supported.")


def _check_pairing(calls: list[Json], results: list[Json], where: str) -> None:
    require(
        len(calls) == len(results),
        where,
        "the number of function response parts must equal the number of function call parts",
    )
    for call, result in zip(calls, results, strict=True):
        matches = all(call.get(field) == result.get(field) for field in ("name", "id"))
        require(matches, where, "a function response must have the name and id of its call")


def _check_part(part: Json, role: str, model: Gemini, on_vertex: bool, where: str) -> None:
    is_signed, data = "thoughtSignature" in part, DATA_FIELDS & part.keys()
    is_bare_thought = is_signed and part.get("thought") and not data
    require(len(data) == 1 or is_bare_thought, where, "must have one initialized data field")
    require(
        not (on_vertex and role == "user" and part.get("text") == ""), where, "the text is empty"
    )
    for field, owner in (("functionCall", "model"), ("functionResponse", "user")):
        if (function := part.get(field)) is not None:
            require(role == owner, where, f"a {field} belongs in a {owner} turn")
            require(function.get("name"), where, "Name cannot be empty.")
            refuses_ids = on_vertex and model.before(3)
            require(not (refuses_ids and "id" in function), where, 'Unknown name "id"')
    if result := part.get("functionResponse"):
        _check_result(result, model, where)
    for step in filter(None, map(part.get, ("toolCall", "toolResponse"))):
        require("toolType" in step, where, "Tool type does not match with tool call context")
    _check_media(part, where)


def _check_result(result: Json, model: Gemini, where: str) -> None:
    require("response" in result, where, "response is required")
    names = set()
    for part in result.get("parts", ()):
        require(not model.before(3), where, "this model takes no media in a function response")
        _check_media(part, where)
        media = part.get("inlineData") or part["fileData"]
        require(media["mimeType"] in _IN_RESULTS, where, "a response cannot hold this MIME type")
        names.add(media.get("displayName"))
    for reference in _references(result["response"]):
        require(reference in names, where, f"the $ref {reference!r} names no part")


def _references(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from [str(value["$ref"])] if "$ref" in value else ()
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from _references(each)


def _check_media(part: Json, where: str) -> None:
    for field, source in (("inlineData", "data"), ("fileData", "fileUri")):
        if (media := part.get(field)) is None:
            continue
        kind = media.get("mimeType", "")
        require(kind.startswith(_MEDIA_KINDS), where, f"Unsupported MIME type: {kind}")
        require(media.get(source), where, f"{field}.{source} is required")
        if field == "inlineData" and kind in _CHECKED_IMAGES:
            check_image_bytes(kind, media["data"], where)
