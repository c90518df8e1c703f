"""What we take from Bedrock Converse."""

from schemas.selection import ANY, Schema, Selection, Struct, Union
from schemas.service_model import definitions_of
from schemas.upstream import merged

_ROOTS = {
    "request": "ConverseStreamRequest",
    "reply": "ConverseResponse",
    "count": "CountTokensResponse",
}


def _documents() -> dict[str, Schema]:
    shapes = definitions_of("bedrock-runtime", "2023-09-30")
    roots = {root: shapes[name] for root, name in _ROOTS.items()}
    # A frame's header names its event, and the payload has no tag, so one struct reads them all.
    events = shapes["ConverseStreamOutput"]["properties"]
    roots["event"] = merged(
        [
            shapes[event["$ref"].rpartition("/")[2]]
            for name, event in events.items()
            if not name.endswith("Exception")
        ]
    )
    return {root: {**schema, "$defs": shapes} for root, schema in roots.items()}


# What we send.

CACHE = {"cachePoint": Struct("CachePoint", "type ttl")}
SOURCE = {"source": Struct("Source", "bytes", nested={"s3Location": Struct("S3Location", "uri")})}
MEDIA = {
    "image": Struct("Image", "format", nested=SOURCE),
    "document": Struct("Document", "format name", nested=SOURCE),
}
BLOCK = Struct(
    "Block",
    "text",
    nested={
        **MEDIA,
        "video": Struct("Video", "format", nested=SOURCE),
        "audio": Struct("Audio", "format", nested=SOURCE),
        "toolUse": Struct("ToolUse", "toolUseId name input"),
        "toolResult": Struct(
            "ToolResult",
            "toolUseId status",
            nested={"content": Struct("ResultBlock", "text", nested=MEDIA)},
        ),
        "reasoningContent": Struct(
            "Reasoning",
            "redactedContent",
            nested={"reasoningText": Struct("ReasoningText", "text signature")},
        ),
        **CACHE,
    },
)
TOOL_SPEC = Struct(
    "ToolSpec", "name description", nested={"inputSchema": Struct("InputSchema", "json")}
)
TOOL = Struct("ToolEntry", nested={"toolSpec": TOOL_SPEC, **CACHE})
TOOL_CONFIG = Struct(
    "ToolConfig",
    nested={
        "tools": Union("Tool", [TOOL], passes_dicts=True),
        "toolChoice": Struct("ToolChoice", "any", nested={"tool": Struct("ChosenTool", "name")}),
    },
)
STRUCTURE = Struct("Structure", nested={"jsonSchema": Struct("JsonSchema", "schema name")})
REQUEST = Struct(
    "Request",
    "additionalModelRequestFields",
    nested={
        "messages": Struct(
            "Message", "role", nested={"content": Union("Content", [BLOCK], passes_dicts=True)}
        ),
        "system": Struct("SystemBlock", "text", nested=CACHE),
        "toolConfig": TOOL_CONFIG,
        "inferenceConfig": Struct("InferenceConfig", "maxTokens temperature topP stopSequences"),
        "outputConfig": Struct(
            "OutputConfig",
            nested={"textFormat": Struct("TextFormat", "type", nested={"structure": STRUCTURE})},
        ),
    },
)

# What we read.

USAGE = Struct(
    "Usage", "inputTokens outputTokens cacheReadInputTokens cacheWriteInputTokens", deferred=True
)
# Bookkeeping is passed on as it came, so that an odd value cannot cost the reply.
BOOKKEEPING = dict.fromkeys(("metrics", "trace", "serviceTier", "performanceConfig"), ANY)
CITATION = Struct(
    "Citation", "title source location", nested={"sourceContent": Struct("CitedText", "text")}
)
IMAGE = Struct("ImageBytes", "error", nested={"source": Struct("ImageSource", "bytes")})
EVENT = Struct(
    "Event",
    "contentBlockIndex stopReason additionalModelResponseFields",
    nested={
        "start": Struct(
            "Start",
            "image",
            nested={
                "toolUse": Struct("CallStart", "toolUseId name type"),
                "toolResult": Struct("ResultStart", "toolUseId type status"),
            },
        ),
        "delta": Struct(
            "Delta",
            "text toolResult",
            nested={
                "toolUse": Struct("CallDelta", "input"),
                "reasoningContent": Struct("ReasoningDelta", "text signature redactedContent"),
                "citation": CITATION,
                "image": IMAGE,
            },
        ),
        "usage": USAGE,
    },
    overlay=BOOKKEEPING,
)
REPLY_BLOCK = Struct(
    "ReplyBlock",
    "text",
    nested={
        "toolUse": Struct("WholeCall", "toolUseId name type input"),
        "toolResult": Struct("WholeResult", "toolUseId type status content"),
        "reasoningContent": Struct(
            "WholeReasoning",
            "redactedContent",
            nested={"reasoningText": Struct("WholeReasoningText", "text signature")},
        ),
        "citationsContent": Struct(
            "CitedContent",
            nested={"content": Struct("GeneratedText", "text!"), "citations": CITATION},
        ),
        "image": IMAGE,
    },
)
REPLY = Struct(
    "Reply",
    "stopReason additionalModelResponseFields",
    nested={
        "output!": Struct(
            "Output", nested={"message!": Struct("ReplyMessage", nested={"content!": REPLY_BLOCK})}
        ),
        "usage": USAGE,
    },
    overlay=BOOKKEEPING,
)

SELECTION = Selection(
    "converse",
    {"request": REQUEST, "event": EVENT, "reply": REPLY, "count": Struct("Count", "inputTokens!")},
    _documents,
)
