# Generated from schemas/ollama.json by `make regen`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from msgspec import UNSET, Struct, UnsetType


class ModelOptions(Struct, gc=False, kw_only=True):
    num_ctx: int | UnsetType = UNSET
    num_predict: int | UnsetType = UNSET
    temperature: float | UnsetType = UNSET
    top_p: float | UnsetType = UNSET
    stop: list[str] | UnsetType = UNSET
    seed: int | UnsetType = UNSET


class Function(Struct, gc=False, kw_only=True):
    name: str
    description: str | UnsetType = UNSET
    parameters: dict[str, Any] | UnsetType = UNSET


class FunctionTool(Struct, gc=False, kw_only=True):
    type: str
    function: Function


Tool: TypeAlias = FunctionTool | dict[str, Any]


class CalledFunction(Struct, gc=False, kw_only=True):
    name: str
    arguments: Any


class ToolCall(Struct, gc=False, kw_only=True):
    function: CalledFunction
    id: str | UnsetType = UNSET


class Message(Struct, gc=False, kw_only=True):
    role: str
    content: str
    thinking: str | UnsetType = UNSET
    tool_name: str | UnsetType = UNSET
    tool_calls: list[ToolCall] | UnsetType = UNSET
    images: list[str] | UnsetType = UNSET
    tool_call_id: str | UnsetType = UNSET


class Request(Struct, gc=False, kw_only=True):
    model: str
    truncate: bool
    shift: bool
    stream: bool | UnsetType = UNSET
    format: Literal['', 'json'] | dict[str, Any] | UnsetType = UNSET
    think: bool | str | UnsetType = UNSET
    logprobs: bool | UnsetType = UNSET
    top_logprobs: int | UnsetType = UNSET
    options: ModelOptions | UnsetType = UNSET
    tools: list[Tool] | UnsetType = UNSET
    messages: list[Message] | UnsetType = UNSET


class Called(Struct, gc=False, kw_only=True):
    name: str
    arguments: dict[str, Any] | str | None = None


class Call(Struct, gc=False, kw_only=True):
    function: Called


class Delta(Struct, gc=False, kw_only=True):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[Call] | None = None
    images: Any = None


class Chunk(Struct, gc=False, kw_only=True):
    model: str | None = None
    done: bool | None = None
    done_reason: str | None = None
    message: Delta | None = None
    logprobs: Any = None
    error: Any = None


class Usage(Struct, gc=False, kw_only=True):
    prompt_eval_count: int | None = None
    eval_count: int | None = None


class ModelInfo(Struct, gc=False, kw_only=True):
    capabilities: list[str] | None = None
