"""Converse replies that use every kind of block."""

from tests.protocols.converse.support import delta, start, stop

_CALL = {"toolUseId": "c", "name": "weather"}
_SEARCH = {"toolUseId": "s", "name": "nova_grounding", "type": "server_tool_use"}
_FOUND = {"toolUseId": "s", "status": "success", "type": "nova_grounding_result"}
_CITATION = {
    "title": "A",
    "sourceContent": [{"text": "So"}],
    "location": {"web": {"url": "https://a.invalid"}},
}
_IMAGE = {"source": {"bytes": "iVBORw0KGgo="}}
_STOP = {"stopReason": "tool_use", "additionalModelResponseFields": {"a": 1}}
_METADATA = {
    "usage": {"inputTokens": 7, "outputTokens": 3, "cacheReadInputTokens": 1},
    "metrics": {"latencyMs": 1},
    "serviceTier": {"type": "default"},
    "trace": {"guardrail": {}},
}

_OPENING = {"messageStart": {"role": "assistant"}}
_PLAIN = [
    *(delta(6, text="Hel"), delta(6, text="lo"), stop(6)),
    *(start(7, toolUse=_CALL), delta(7, toolUse={"input": '{"city": "Oslo"}'}), stop(7)),
    *({"messageStop": _STOP}, {"metadata": _METADATA}),
]
_RICH = [
    *(delta(0, reasoningContent={"text": "Hm"}), delta(0, reasoningContent={"signature": "s"})),
    *(stop(0), delta(1, reasoningContent={"redactedContent": "YmxvYg=="}), stop(1)),
    *(start(2, toolUse=_SEARCH), delta(2, toolUse={"input": '{"query": "q"}'}), stop(2)),
    *(start(3, toolResult=_FOUND), delta(3, toolResult=[{"text": "[HIDDEN]"}]), stop(3)),
    *(delta(4, citation=_CITATION), delta(4, text="So"), stop(4)),
    *(start(5, image={"format": "png"}), delta(5, image=_IMAGE), stop(5)),
]
_PLAIN_BLOCKS = [{"text": "Hello"}, {"toolUse": _CALL | {"input": {"city": "Oslo"}}}]
_RICH_BLOCKS = [
    {"reasoningContent": {"reasoningText": {"text": "Hm", "signature": "s"}}},
    {"reasoningContent": {"redactedContent": "YmxvYg=="}},
    {"toolUse": _SEARCH | {"input": {"query": "q"}}},
    {"toolResult": _FOUND | {"content": [{"text": "[HIDDEN]"}]}},
    {"citationsContent": {"content": [{"text": "So"}], "citations": [_CITATION]}},
    {"image": {"format": "png", **_IMAGE}},
]

STREAMS = [[_OPENING, *_PLAIN], [_OPENING, *_RICH, *_PLAIN]]
DOCUMENTS = [
    {"output": {"message": {"role": "assistant", "content": content}}, **_STOP, **_METADATA}
    for content in (_PLAIN_BLOCKS, _RICH_BLOCKS + _PLAIN_BLOCKS)
]
FAILING = [
    _OPENING,
    delta(text="Hel"),
    {"modelStreamErrorException": {"message": "No", "originalStatusCode": 429}},
]
