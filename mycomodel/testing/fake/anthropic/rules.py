"""Anthropic Messages: the rules for the conversation itself."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from mycomodel.testing.fake.anthropic.params import NEW_VERSION, check_params, thinking_type
from mycomodel.testing.fake.checks import (
    TEXT_OR_LIST,
    Fields,
    Json,
    check_image_bytes,
    has,
    has_only,
    require,
)
from mycomodel.testing.fake.families import claude
from mycomodel.testing.fake.seals import Chain, Notary

_THINKING = ("thinking", "redacted_thinking")
_MARK: Fields = {"cache_control": dict}
_BLOCKS: dict[str, tuple[Fields, Fields]] = {
    "text": ({"text": str}, {**_MARK, "citations": list}),
    "image": ({"source": dict}, _MARK),
    "document": ({"source": dict}, {**_MARK, "title": str, "context": str, "citations": dict}),
    "thinking": ({"thinking": str, "signature": str}, {}),
    "redacted_thinking": ({"data": str}, {}),
    "tool_use": ({"id": str, "name": str, "input": dict}, {**_MARK, "caller": dict}),
    "tool_result": ({"tool_use_id": str}, {**_MARK, "content": TEXT_OR_LIST, "is_error": bool}),
}
_SHAPES = {kind: ({"type": str, **needs}, may) for kind, (needs, may) in _BLOCKS.items()}
_OTHER_BLOCKS = re.compile(
    r"\w+_tool_(use|result)|container_upload|search_result|tool_reference|compaction"
)
_NOT_FROM = {"user": (*_THINKING, "tool_use"), "assistant": ("image", "tool_result")}


class _Run(NamedTuple):
    """Neighbouring messages of one role, which the server treats as one."""

    role: str
    where: str
    blocks: list[Json]

    def of_type(self, *kinds: str) -> list[Json]:
        return [block for block in self.blocks if block["type"] in kinds]


def check(body: Json, headers: Mapping[str, str], notary: Notary, *, counting: bool) -> Chain:
    """Refuse what Anthropic refuses, and return the chain that the reply will continue."""
    check_params(body, headers, counting=counting)
    system = _as_blocks(body.get("system") or [])
    for index, block in enumerate(system):
        _check_block(block, f"system.{index}")
        require(block["type"] == "text", f"system.{index}", "must be text")
    runs = _read_messages(body["messages"], headers["anthropic-version"])
    _check_pairs(runs)
    _check_cache_marks(body, system, runs)
    if not counting:
        _check_ending(body, runs)
    return _follow_thinking(body, system, runs, notary)


def _as_blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _read_messages(messages: list[Json], version: str) -> list[_Run]:
    require(1 <= len(messages) <= 100_000, "messages", "there must be 1 to 100,000")
    runs: list[_Run] = []
    for index, message in enumerate(messages):
        where = f"messages.{index}"
        has_only(message, where, {"role": str, "content": TEXT_OR_LIST}, {})
        role = message["role"]
        require(role in _NOT_FROM, where, f"Unexpected role {role!r}")
        may_be_empty = role == "assistant" and index == len(messages) - 1
        require(message["content"] or may_be_empty, where, "must have non-empty content")
        blocks = _as_blocks(message["content"] or [])
        for place, block in enumerate(blocks):
            at = f"{where}.content.{place}"
            _check_block(block, at)
            require(block["type"] not in _NOT_FROM[role], at, f"not allowed from the {role}")
            if version == NEW_VERSION and role == "user":
                cited = block["type"] == "text" and block.get("citations")
                require(not cited, at, "user text may not have citations")
            elif version == NEW_VERSION:
                require(block["type"] != "document", at, "not allowed from the assistant")
        ends_in_thinking = blocks and blocks[-1]["type"] in _THINKING
        require(not ends_in_thinking, where, "The final block cannot be `thinking`")
        if runs and runs[-1].role == role:
            runs[-1].blocks.extend(blocks)
        else:
            runs.append(_Run(role, where, list(blocks)))
    return runs


def _check_block(block: Json, where: str) -> None:
    has(block, where, {"type": str})
    kind = block["type"]
    if kind not in _SHAPES:
        require(_OTHER_BLOCKS.fullmatch(kind), where, f"unknown block type {kind!r}")
        return
    has_only(block, where, *_SHAPES[kind])
    if kind == "text":
        require(
            block["text"].strip(), where, "text content blocks must contain non-whitespace text"
        )
    elif kind in ("image", "document"):
        _check_source(kind, block["source"], f"{where}.source")
    elif kind == "tool_use":
        well_formed = re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"])
        require(well_formed, f"{where}.id", "String should match pattern '^[a-zA-Z0-9_-]+$'")
        require(block["name"], f"{where}.name", "must not be empty")
    elif kind == "tool_result":
        _check_result(block, where)


def _check_source(kind: str, source: Json, where: str) -> None:
    if source.get("type") == "url":
        has_only(source, where, {"type": str, "url": str}, {})
        require(source["url"].startswith(("http://", "https://")), where, "not a web address")
    elif source.get("type") == "base64":
        has_only(source, where, {"type": str, "media_type": str, "data": str}, {})
        if kind == "image":
            require(len(source["data"]) <= 10 * 2**20, where, "image exceeds 10 MB maximum")
            check_image_bytes(source["media_type"], source["data"], where)
        else:
            require(source["media_type"] == "application/pdf", where, "must be 'application/pdf'")
    else:
        others = ("file", "text", "content") if kind == "document" else ("file",)
        require(source.get("type") in others, where, "unknown source type")


def _check_result(result: Json, where: str) -> None:
    content = result.get("content")
    require(content != [], where, "content must not be an empty list")
    blocks = content if isinstance(content, list) else []
    for index, block in enumerate(blocks):
        at = f"{where}.content.{index}"
        _check_block(block, at)
        nested = block["type"] in (*_THINKING, "tool_use", "tool_result")
        require(not nested, at, "not allowed in a result")
        require("cache_control" not in block, at, "cache_control belongs on the result itself")
    if result.get("is_error"):
        require(content, where, "content cannot be empty if `is_error` is true")
        only_text = all(block["type"] == "text" for block in blocks)
        require(only_text, where, "all content must be type `text` if `is_error` is true")


def _check_pairs(runs: list[_Run]) -> None:
    seen: set[str] = set()
    waiting: list[str] = []
    for run in runs:
        if run.role == "assistant":
            waiting = [call["id"] for call in run.of_type("tool_use")]
            for call_id in waiting:
                require(call_id not in seen, run.where, "`tool_use` ids must be unique")
                seen.add(call_id)
            _check_server_tools(run, is_last=run is runs[-1])
            continue
        results = run.of_type("tool_result")
        for result in results:
            call_id = result["tool_use_id"]
            require(call_id in waiting, run.where, f"unexpected `tool_use_id` {call_id!r}")
            waiting.remove(call_id)
        leading = all(block["type"] == "tool_result" for block in run.blocks[: len(results)])
        require(leading, run.where, "`tool_result` blocks must come before any other block")
        if waiting:
            break
    unanswered = "`tool_use` ids were found without `tool_result` blocks immediately after"
    require(not waiting, run.where, f"{unanswered}: {', '.join(waiting)}")


def _check_server_tools(run: _Run, *, is_last: bool) -> None:
    started = {block.get("id") for block in run.of_type("server_tool_use", "mcp_tool_use")}
    finished = {b.get("tool_use_id") for b in run.blocks if b["type"].endswith("_tool_result")}
    if not run.of_type("tool_use"):  # a server tool may wait for the client's results
        require(is_last or started <= finished, run.where, "a server tool use has no result")


def _check_cache_marks(body: Json, system: list[Json], runs: list[_Run]) -> None:
    holders = [*(body.get("tools") or []), *system, *(b for run in runs for b in run.blocks), body]
    marks = [holder["cache_control"] for holder in holders if holder.get("cache_control")]
    require(len(marks) <= 4, "cache_control", "A maximum of 4 blocks may be marked")
    for mark in marks:
        has_only(mark, "cache_control", {"type": str}, {"ttl": str})
        known = mark["type"] == "ephemeral" and mark.get("ttl") in (None, "5m", "1h")
        require(known, "cache_control", "unknown type or ttl")
    lives = [mark.get("ttl") or "5m" for mark in marks]
    require(lives == sorted(lives), "cache_control", "a '1h' mark must not follow a '5m' mark")


def _check_ending(body: Json, runs: list[_Run]) -> None:
    last = runs[-1]
    if last.role == "user":
        if thinking_type(body) == "enabled" and last.of_type("tool_result"):
            thought = any(run.of_type(*_THINKING) for run in _open_turn(runs))
            require(thought, last.where, "with thinking enabled, the open turn needs its thinking")
        return
    if any(block["type"].endswith(("_tool_use", "_tool_result")) for block in last.blocks):
        return  # a paused turn, sent back to be continued
    model = claude(body["model"])
    allowed = (
        (model is None or model.version < (4, 6))
        and thinking_type(body) in (None, "disabled")
        and "format" not in (body.get("output_config") or {})
    )
    require(allowed, last.where, "This model does not support assistant message prefill")
    text = last.blocks[-1].get("text", "") if last.blocks else ""
    require(text == text.rstrip(), last.where, "final assistant content cannot end in whitespace")


def _open_turn(runs: list[_Run]) -> Iterator[_Run]:
    for run in reversed(runs):
        if run.role == "user" and not run.of_type("tool_result"):
            return
        yield run


def _follow_thinking(body: Json, system: list[Json], runs: list[_Run], notary: Notary) -> Chain:
    model = claude(body["model"])
    bound = model.binds_thinking if model else thinking_type(body) == "adaptive"
    binding = (body.get("thinking") or {}).get("block_binding") or {}
    bound = bound and binding.get("prefix_mismatch_behavior") != "drop_block"
    chain = Chain(notary, [*map(_essence, system)], map(_essence, body.get("tools") or []))
    for run in runs:
        for index, block in enumerate(run.blocks):
            if block["type"] in _THINKING:
                signature = block["signature" if block["type"] == "thinking" else "data"]
                where = f"{run.where}.content.{index}"
                chain.verify(block.get("thinking", ""), signature, where, bound=bound)
            else:
                pass_over(chain, run.role, block)
    return chain


def pass_over(chain: Chain, role: str, block: Json) -> None:
    """Move the chain past a block that is not thinking."""
    if role == "user":
        chain.calls_in_turn = 0
    elif block["type"] == "tool_use":
        chain.calls_in_turn += 1
    if block["type"] != "text" or block["text"].strip():
        chain.add((role, _essence(block)))


def _essence(block: Json) -> Any:
    """A block without the details that a signature does not cover."""
    if block.get("type") == "text":
        return block["text"].strip()
    if block.get("type") == "tool_result":
        content = [*filter(None, map(_essence, _as_blocks(block.get("content") or [])))]
        return block["tool_use_id"], content, bool(block.get("is_error"))
    return {name: value for name, value in block.items() if name != "cache_control"}
