"""What we take from Anthropic Messages."""

from schemas.selection import ANY, INTEGER, NUMBER, STRING, Selection, Struct, Union

# What we send.

CACHE = {"cache_control": Struct("CacheControl", "ttl", tag="ephemeral")}
SOURCE = Union(
    "Source",
    [
        # An image and a document allow different media types.
        Struct("Base64Source", "data", "base64", overlay={"media_type": STRING}),
        Struct("UrlSource", "url", "url"),
    ],
)
TEXT = Struct("Text", "text citations", "text", CACHE)
IMAGE = Struct("Image", "", "image", {"source": SOURCE, **CACHE})
DOCUMENT = Struct("Document", "title", "document", {"source": SOURCE, **CACHE})
TOOL_RESULT = Struct(
    "ToolResult",
    "tool_use_id is_error",
    "tool_result",
    {"content": Union("ResultBlock", [TEXT, IMAGE, DOCUMENT]), **CACHE},
)
USER_BLOCK = Union("UserBlock", [TEXT, IMAGE, DOCUMENT, TOOL_RESULT])
ASSISTANT_BLOCK = Union(
    "AssistantBlock",
    [
        TEXT,
        # The input is given already encoded.
        Struct("ToolUse", "id name caller", "tool_use", overlay={"input": ANY}),
        Struct("Thinking", "thinking signature", "thinking"),
        Struct("RedactedThinking", "data", "redacted_thinking"),
    ],
    passes_dicts=True,
)
MESSAGE = Union(
    "Message",
    [
        Struct("UserMessage", "", "user", {"content": USER_BLOCK}),
        Struct("AssistantMessage", "", "assistant", {"content": ASSISTANT_BLOCK}),
    ],
)
THINKING = Union(
    "ThinkingConfig",
    [
        Struct("ThinkingEnabled", "budget_tokens display", "enabled"),
        Struct("ThinkingAdaptive", "display", "adaptive"),
        Struct("ThinkingDisabled", tag="disabled"),
        Struct("ThinkingBetweenTools", tag="between_tools"),
    ],
)
TOOL_CHOICE = Union(
    "ToolChoice",
    [
        Struct("ChooseAuto", "disable_parallel_tool_use", tag="auto"),
        Struct("ChooseNone", tag="none"),
        Struct("ChooseAny", "disable_parallel_tool_use", tag="any"),
        Struct("ChooseTool", "name disable_parallel_tool_use", "tool"),
    ],
)
REQUEST = Struct(
    "Request",
    "model max_tokens stream stop_sequences container",
    nested={
        "system": TEXT,
        "tools": Union(
            "Tool", [Struct("CustomTool", "name description input_schema")], passes_dicts=True
        ),
        "messages": MESSAGE,
        "thinking": THINKING,
        "tool_choice": TOOL_CHOICE,
        "output_config": Struct(
            "OutputConfig", "effort", nested={"format": Struct("Format", "schema", "json_schema")}
        ),
    },
    # Only the older API version has these.
    overlay={"temperature": NUMBER, "top_p": NUMBER},
)

# What we read.

# Only the beta API has these, and `input_transformations`.
ITERATION = Struct(
    "Iteration",
    overlay={"type": STRING, "input_tokens": INTEGER, "output_tokens": INTEGER},
    upstream=False,
)
CHANGES = {"input_transformations": ANY}
USAGE = Struct(
    "Usage",
    "input_tokens output_tokens cache_read_input_tokens cache_creation_input_tokens",
    nested={"output_tokens_details": Struct("OutputDetails", "thinking_tokens")},
    overlay={"iterations": [[ITERATION]]},
    deferred=True,
)
STOP = {
    "stop_details": Struct("StopDetails", "category explanation"),
    "container": Struct("Container", "id"),
}
BLOCK = Union(
    "Block",
    [
        Struct("TextBlock", "text citations", "text"),
        Struct("ThinkingBlock", "thinking signature", "thinking"),
        Struct("RedactedThinkingBlock", "data!", "redacted_thinking"),
        Struct("ToolUseBlock", "id name! input caller", "tool_use"),
    ],
    deferred=True,
)
DELTA = Union(
    "Delta",
    [
        Struct("TextDelta", "text!", "text_delta"),
        Struct("ThinkingDelta", "thinking!", "thinking_delta"),
        Struct("SignatureDelta", "signature!", "signature_delta"),
        Struct("InputJsonDelta", "partial_json!", "input_json_delta"),
        Struct("CitationsDelta", "citation!", "citations_delta"),
    ],
)
REPLY = Struct(
    "Reply",
    "id model stop_reason stop_sequence",
    nested={"content": BLOCK, "usage": USAGE, **STOP},
    overlay=CHANGES,
)
EVENT = Union(
    "Event",
    [
        Struct("MessageStart", "", "message_start", {"message!": REPLY}),
        Struct("BlockStart", "index!", "content_block_start", {"content_block!": BLOCK}),
        Struct("BlockDelta", "index!", "content_block_delta", {"delta!": DELTA}),
        Struct(
            "MessageDelta",
            tag="message_delta",
            nested={
                "delta": Struct("Stop", "stop_reason stop_sequence", nested=STOP),
                "usage": USAGE,
            },
            overlay=CHANGES,
        ),
        Struct("BlockStop", "index", "content_block_stop"),
        Struct("MessageStop", tag="message_stop"),
        Struct("Ping", tag="ping", upstream=False),
        Struct("Error", tag="error", upstream=False),
    ],
    skips_rest=True,
)

SELECTION = Selection(
    "anthropic", {"request": REQUEST, "event": EVENT, "count": Struct("Count", "input_tokens!")}
)
