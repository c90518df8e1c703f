"""Bedrock Converse: the rules for the conversation itself."""

import base64
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mycomodel.testing.fake.checks import (
    Fields,
    Json,
    Refused,
    check_image_bytes,
    check_tool_name,
    has_only,
    require,
)
from mycomodel.testing.fake.converse import params
from mycomodel.testing.fake.converse.models import Habits, habits_of
from mycomodel.testing.fake.converse.params import member, supports
from mycomodel.testing.fake.families import claude
from mycomodel.testing.fake.seals import Chain, Notary
from mycomodel.testing.fake.wire import Target

_EITHER: Fields = {"text": str, "cachePoint": dict, "toolResult": dict, "guardContent": dict}
_MEDIA: Fields = dict.fromkeys(("image", "document", "video", "searchResult"), dict)
_BLOCKS: dict[str, Fields] = {
    "user": {**_EITHER, **_MEDIA, "audio": dict},
    "assistant": {**_EITHER, "toolUse": dict, "reasoningContent": dict, "citationsContent": dict},
}
_DOCUMENT_FORMATS = ("pdf", "csv", "doc", "docx", "xls", "xlsx", "html", "txt", "md")
_DOCUMENT_NAME = r"(?!.*  )[A-Za-z0-9 ()\[\]-]{1,200}"


class _Run(NamedTuple):
    """Neighbouring messages of one role, which the server treats as one."""

    role: str
    where: str
    blocks: list[Json]

    def of(self, kind: str) -> list[Any]:
        return [block[kind] for block in self.blocks if kind in block]


def check(body: Json, target: Target, notary: Notary) -> Chain:
    """Refuse what Bedrock refuses, and return the chain that the reply will continue."""
    model = target.model or ""
    habits = habits_of(model)
    if target.query:
        is_foundation_model = not re.match(r"[a-z-]+\.[a-z]+\.[a-z]", model)
        supports(is_foundation_model and habits.reasoning == "signed", "counting tokens")
        has_only(body, "body", {"input": dict}, {})
        _, body = member(body["input"], "input", {"converse": dict})
    has_only(body, "body", {"messages": list}, params.PROMPT if target.query else params.GENERATION)
    params.check_params(body, model, habits, streams=bool(target.streams))
    for index, block in enumerate(body.get("system") or ()):
        supports(habits.system, "system messages")
        kinds: Fields = {"text": str, "cachePoint": dict, "guardContent": dict}
        _check_block(*member(block, f"system.{index}", kinds), f"system.{index}", habits)
    runs = _read_messages(body["messages"], habits)
    _check_pairs(body, runs, habits)
    _check_media(runs)
    _check_cache_points(body, runs, model, habits)
    if claude(model):
        _check_for_claude(body, runs)
    return _follow_reasoning(body, runs, model, notary)


def _read_messages(messages: list[Json], habits: Habits) -> list[_Run]:
    runs: list[_Run] = []
    for index, message in enumerate(messages):
        where = f"messages.{index}"
        has_only(message, where, {"role": str, "content": list}, {})
        role, blocks = message["role"], message["content"]
        require(role in _BLOCKS, where, f"Unexpected role {role!r}")
        require(blocks, where, "The content field in the Message object is empty")
        for place, block in enumerate(blocks):
            at = f"{where}.content.{place}"
            kind, value = member(block, at, _BLOCKS[role])
            # Blank text has been seen to pass only between a document and a cache point.
            if not (kind == "text" and value and place and "document" in blocks[place - 1]):
                _check_block(kind, value, at, habits)
        require("reasoningContent" not in blocks[-1], where, "may not end in reasoning")
        if runs and runs[-1].role == role:
            runs[-1].blocks.extend(blocks)
        else:
            runs.append(_Run(role, where, list(blocks)))
    starts_well = runs and (runs[0].role == "user" or habits.assistant_may_start)
    require(starts_well, "messages", "A conversation must start with a user message")
    return runs


def _check_block(kind: str, value: Any, where: str, habits: Habits) -> None:
    if kind == "text":
        require(value.strip(), where, "The text field in the ContentBlock object is blank")
    elif kind == "image":
        has_only(value, where, {"format": str, "source": dict}, {})
        if data := _bytes_of(value["source"], where, habits):
            check_image_bytes(f"image/{value['format']}", data, where)
    elif kind in ("video", "audio"):
        supports(habits.video or kind == "audio", "the video content block")
        has_only(value, where, {"format": str, "source": dict}, {})
        _bytes_of(value["source"], where, habits)
    elif kind == "document":
        supports(habits.documents, "documents")
        optional: Fields = {"format": str, "context": str, "citations": dict}
        has_only(value, where, {"name": str, "source": dict}, optional)
        require(value.get("format", "txt") in _DOCUMENT_FORMATS, where, "unknown format")
        require(re.fullmatch(_DOCUMENT_NAME, value["name"]), where, "the name is not allowed")
        _bytes_of(value["source"], where, habits)
    elif kind == "toolUse":
        has_only(value, where, {"toolUseId": str, "name": str, "input": dict}, {"type": str})
        check_tool_name(value["name"], where)
        pattern = habits.call_ids
        require(re.fullmatch(pattern, value["toolUseId"]), where, f"the id must match {pattern}")
    elif kind == "toolResult":
        _check_result(value, where, habits)
    elif kind == "reasoningContent":
        form, held = member(value, where, {"reasoningText": dict, "redactedContent": str})
        is_sealed = form == "redactedContent" or held.get("signature")
        takes_it = is_sealed and habits.reasoning != "unsigned"
        require(takes_it, where, "User messages cannot contain reasoning content")


def _bytes_of(source: Json, where: str, habits: Habits) -> str | None:
    kinds: Fields = {"bytes": str, "s3Location": dict, "text": str, "content": list}
    kind, value = member(source, f"{where}.source", kinds)
    require(value, f"{where}.source", "must not be empty")
    supports(habits.s3 or kind != "s3Location", "the s3Uri field")
    return value if kind == "bytes" else None


def _check_result(result: Json, where: str, habits: Habits) -> None:
    has_only(result, where, {"toolUseId": str, "content": list}, {"status": str, "type": str})
    require(result.get("status", "error") in ("success", "error"), where, "unknown status")
    supports(habits.status or "status" not in result, "the status field")
    is_error = result.get("status") == "error"
    require(result["content"] or not is_error, where, "content cannot be empty with an error")
    for index, block in enumerate(result["content"]):
        at = f"{where}.content.{index}"
        kind, value = member(block, at, {"text": str, "json": object, **_MEDIA})
        if kind in ("image", "document"):
            supports(kind in habits.in_results and not is_error, f"the {kind} in this toolResult")
        _check_block(kind, value, at, habits)


def _check_pairs(body: Json, runs: list[_Run], habits: Habits) -> None:
    seen: set[str] = set()
    waiting: list[str] = []
    for run in runs:
        calls, results = run.of("toolUse"), run.of("toolResult")
        declared = "toolConfig" in body or not (calls or results)
        require(declared, "toolConfig", "must be defined with toolUse and toolResult blocks")
        for call in calls:
            require(call["toolUseId"] not in seen, run.where, "toolUse ids must be unique")
            seen.add(call["toolUseId"])
            waiting.append(call["toolUseId"])
        for result in results:  # In the assistant's own turn, those of the server's tools.
            require(result["toolUseId"] in waiting, run.where, "a toolResult answers no toolUse")
            waiting.remove(result["toolUseId"])
        if run.role == "user" and results:
            kinds = [next(iter(block)) for block in run.blocks[len(results) :]]
            require("toolResult" not in kinds, run.where, "results must come first")
            allowed = {*habits.beside_results, "cachePoint", "guardContent"}
            require(set(kinds) <= allowed, run.where, "cannot be in the same turn as tool results")
        if waiting and (run.role == "user" or run is runs[-1]):
            raise Refused(f"Expected toolResult blocks at {run.where} for: {', '.join(waiting)}")


def _all_of(kind: str, runs: list[_Run]) -> Iterator[Json]:
    for run in runs:
        yield from run.of(kind)
        for result in run.of("toolResult"):
            yield from (block[kind] for block in result["content"] if kind in block)


def _check_media(runs: list[_Run]) -> None:
    names = [document["name"] for document in _all_of("document", runs)]
    require(len(names) <= 5, "messages", "You can't include more than 5 documents in a request")
    require(len(set(names)) == len(names), "messages", "can't contain duplicate document names")
    require(len(list(_all_of("image", runs))) <= 20, "messages", "too many images")
    for run in runs:
        has_text = run.of("text") or not run.of("document")
        require(has_text, run.where, "A text block must be included when using documents")


def _check_cache_points(body: Json, runs: list[_Run], model: str, habits: Habits) -> None:
    lists = [("tools", (body.get("toolConfig") or {}).get("tools", []))]
    lists += [("system", body.get("system") or []), *(("messages", run.blocks) for run in runs)]
    found, count = claude(model), 0
    for where, blocks in lists:
        for index, block in enumerate(blocks):
            if (point := block.get("cachePoint")) is None:
                continue
            count += 1
            if not habits.cache_in:
                raise Refused("Your request did not allow prompt caching for this model.", 403)
            is_nova = "amazon.nova" in model
            misplaced = is_nova and any("toolResult" in each for each in blocks)
            require(where in habits.cache_in and not misplaced, where, "extraneous [cachePoint]")
            has_only(point, where, {"type": str}, {"ttl": str})
            lives_long = not is_nova and not (found and found.version < (4, 5))
            known = point.get("ttl", "5m") in (("5m", "1h") if lives_long else ("5m",))
            require(point["type"] == "default" and known, where, "unknown type or ttl")
            follows = index and not blocks[index - 1].keys() & {"document", "reasoningContent"}
            require(follows, where, "a cachePoint cannot stand here")
    require(count <= 4, "cachePoint", "A maximum of 4 blocks may be marked")


def _check_for_claude(body: Json, runs: list[_Run]) -> None:
    require(runs[-1].role == "user", runs[-1].where, "the fake takes no prefill")
    thinking = (body.get("additionalModelRequestFields") or {}).get("thinking") or {}
    if thinking.get("type") != "enabled" or not runs[-1].of("toolResult"):
        return
    for run in reversed(runs):
        if run.of("reasoningContent"):
            return
        if run.role == "user" and not run.of("toolResult"):
            break
    raise Refused(f"{runs[-1].where}: with thinking enabled, the open turn needs its thinking")


def _follow_reasoning(body: Json, runs: list[_Run], model: str, notary: Notary) -> Chain:
    found = claude(model)
    bound = bool(found and found.binds_thinking)
    system = [block["text"] for block in body.get("system") or () if "text" in block]
    chain = Chain(notary, system, params.tool_specs(body))
    for run in runs:
        for index, block in enumerate(run.blocks):
            where = f"{run.where}.content.{index}"
            match block.get("reasoningContent"):
                case {"reasoningText": thought}:
                    chain.verify(thought["text"], thought["signature"], where, bound=bound)
                case {"redactedContent": data}:
                    chain.verify("", _seal_in(data), where, bound=bound)
                case _:
                    pass_over(chain, run.role, block)
    return chain


def _seal_in(data: str) -> str:
    try:
        return base64.b64decode(data).decode()
    except ValueError:
        return ""


def pass_over(chain: Chain, role: str, block: Json) -> None:
    """Move the chain past a block that is not reasoning."""
    if role == "user":
        chain.calls_in_turn = 0
    if call := block.get("toolUse"):
        chain.calls_in_turn += 1
        chain.add((call["toolUseId"], call["name"], call["input"]))
    elif "text" in block:
        if text := block["text"].strip():
            chain.add((role, text))
    elif "cachePoint" not in block:
        chain.add((role, block))
