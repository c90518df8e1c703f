"""The fields of a Gemini request, read as Google reads JSON into a protocol buffer.

A name may be in camelCase or snake_case, null is absence, and one value may stand for a list.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from mycomodel.testing.fake.checks import NUMBER, Json, Refused

# A message is a dict of its fields, and a repeated field is a list of one entry.
Shape = type | tuple[type, ...] | list[Any] | Mapping[str, Any]


def _all(kind: Shape, names: str) -> dict[str, Shape]:
    return dict.fromkeys(names.split(), kind)


_MEDIA = {
    "inlineData": _all(str, "mimeType data displayName"),
    "fileData": _all(str, "mimeType fileUri displayName"),
}
_PART = {
    **_MEDIA,
    **_all(str, "text thoughtSignature mediaProcessing"),
    **_all(dict, "videoMetadata mediaResolution partMetadata"),
    "thought": bool,
    "functionCall": {**_all(str, "id name"), "args": dict},
    "functionResponse": {**_all(str, "id name"), "response": dict, "parts": [_MEDIA]},
    "executableCode": _all(str, "id language code"),
    "codeExecutionResult": _all(str, "id outcome output"),
    "toolCall": {**_all(str, "id toolType toolName"), "args": dict},
    "toolResponse": {**_all(str, "id toolType"), "response": dict},
}
_CONTENT = {"role": str, "parts": [_PART]}
_TOOL = {
    "functionDeclarations": [
        _all(str, "name description behavior")
        | _all(dict, "parameters parametersJsonSchema response responseJsonSchema")
    ],
    "mcpServers": [dict],
    **_all(dict, "googleSearch urlContext codeExecution fileSearch googleMaps computerUse"),
    **_all(dict, "retrieval googleSearchRetrieval enterpriseWebSearch"),
    **_all(dict, "parallelAiSearch exaAiSearch"),
}
_GENERATION_CONFIG = {
    **_all(int, "maxOutputTokens candidateCount seed logprobs"),
    **_all(NUMBER, "temperature topP topK presencePenalty frequencyPenalty"),
    **_all(bool, "responseLogprobs audioTimestamp enableEnhancedCivicAnswers"),
    **_all(str, "responseMimeType mediaResolution"),
    **_all([str], "stopSequences responseModalities"),
    **_all(dict, "responseSchema responseJsonSchema imageConfig speechConfig routingConfig"),
    "responseFormat": [dict],
    "thinkingConfig": {"includeThoughts": bool, "thinkingBudget": int, "thinkingLevel": str},
}
COUNTED = {
    "contents": [_CONTENT],
    "systemInstruction": _CONTENT,
    "tools": [_TOOL],
    "generationConfig": _GENERATION_CONFIG,
}
REQUEST = {
    **COUNTED,
    **_all(str, "model cachedContent continuationToken serviceTier"),
    **_all(dict, "labels modelArmorConfig"),
    "store": bool,
    "safetySettings": [dict],
    "toolConfig": {
        "functionCallingConfig": {
            "mode": str,
            "allowedFunctionNames": [str],
            "streamFunctionCallArguments": bool,
        },
        "includeServerSideToolInvocations": bool,
        "retrievalConfig": dict,
    },
}


def normalised(body: Json, shape: Shape = REQUEST) -> Json:
    """The body in one spelling. Raises `Refused` for an unknown field or a wrong type."""
    read: Json = _read(body, shape, "request")
    return read


@lru_cache
def _camel_case(name: str) -> str:
    return re.sub("_([a-z])", lambda found: found[1].upper(), name)


def _read(value: Any, shape: Shape, where: str) -> Any:
    if isinstance(shape, list):
        entries = value if isinstance(value, list) else [value]
        return [_read(entry, shape[0], f"{where}[{n}]") for n, entry in enumerate(entries)]
    if not isinstance(value, dict if isinstance(shape, Mapping) else shape):
        raise Refused(f"Invalid value at '{where}'")
    return _read_message(value, shape, where) if isinstance(shape, Mapping) else value


def _read_message(value: Any, shape: Mapping[str, Shape], where: str) -> Json:
    message = {}
    for given, field in value.items():
        name = _camel_case(given)
        if name not in shape or name in message:
            raise Refused(f"Invalid JSON payload received. Unknown name \"{given}\" at '{where}'")
        if field is not None:
            message[name] = _read(field, shape[name], f"{where}.{name}")
    return message
