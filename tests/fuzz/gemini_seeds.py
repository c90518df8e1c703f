"""Gemini replies that use every kind of part."""

from tests.protocols.gemini.support import call, chunk

_IMAGE = {"inlineData": {"mimeType": "image/png", "data": "iVBORw0KGgo="}}
_SIGNED = {"thoughtSignature": "c2ln"}
_SEARCH = {"toolType": "GOOGLE_SEARCH_WEB", "id": "s"}
_TOKEN = {"token": "Hi", "logProbability": -0.5}
_USAGE = {"promptTokenCount": 7, "candidatesTokenCount": 2, "thoughtsTokenCount": 1}
_FACTS = {"usageMetadata": _USAGE, "responseId": "r", "modelVersion": "m"}

_PLAIN = ["Hel", "lo", call(signature="c2ln", id="c", args={"city": "Oslo"})]
_RICH = [
    {"text": "Hm", "thought": True, **_SIGNED},
    {**_IMAGE, "thought": True, **_SIGNED},
    {"toolCall": {**_SEARCH, "args": {"queries": ["q"]}}, **_SIGNED},
    {"toolResponse": {**_SEARCH, "response": {}}},
    {"executableCode": {"language": "PYTHON", "code": "1"}},
    {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "1"}},
    {"text": "Sø ", **_SIGNED},
    _IMAGE | _SIGNED,
]
_ARGUMENTS = [
    {"jsonPath": "$.a[0].b", "stringValue": "x", "willContinue": True},
    {"jsonPath": "$.a[0].b", "stringValue": "y"},
    {"jsonPath": '$["c d"]', "numberValue": 1},
    {"jsonPath": "$.e", "boolValue": True},
    {"jsonPath": "$.f", "nullValue": "NULL_VALUE"},
]
_STREAMED_CALL = [
    call("f", willContinue=True),
    {"functionCall": {"partialArgs": _ARGUMENTS, "willContinue": True}},
    {"functionCall": {}},
]
_SOURCES = {
    "groundingMetadata": {
        "webSearchQueries": ["q"],
        "groundingChunks": [{"web": {"uri": "https://a.invalid", "title": "A"}}],
        "groundingSupports": [
            {
                "segment": {"startIndex": 0, "endIndex": 3, "text": "Sø"},
                "groundingChunkIndices": [0],
            }
        ],
    },
    "citationMetadata": {"citationSources": [{"endIndex": 3, "uri": "https://b.invalid"}]},
    "logprobsResult": {"chosenCandidates": [_TOKEN], "topCandidates": [{"candidates": [_TOKEN]}]},
    "urlContextMetadata": {"urlMetadata": [{"retrievedUrl": "https://a.invalid"}]},
    "safetyRatings": [{"category": "HARM_CATEGORY_HARASSMENT", "probability": "NEGLIGIBLE"}],
}


def _last(*parts, **candidate):
    ending = {"finishReason": "STOP", "finishMessage": None, "continuationToken": "dG9r"}
    return chunk(*parts, **ending, **candidate) | _FACTS


STREAMS = [
    [*map(chunk, _PLAIN), _last()],
    [*map(chunk, _RICH + _PLAIN + _STREAMED_CALL), _last({"text": ""}, **_SOURCES)],
]
DOCUMENTS = [_last("Hello"), _last(*_RICH, *_PLAIN, **_SOURCES)]
_RETRY = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "2s"}
FAILING = [
    chunk("Hel") | {"promptFeedback": {"blockReason": "OTHER", "blockReasonMessage": "No"}},
    {"error": {"code": 429, "message": "No", "status": "RESOURCE_EXHAUSTED", "details": [_RETRY]}},
]
