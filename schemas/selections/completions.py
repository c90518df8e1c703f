"""What we take from Chat Completions, and what compatible servers add to it."""

from schemas.selection import ANY, INTEGER, OBJECT, STRING, Selection, Struct, Union, list_of

# What we send.

TEXT = Struct("TextPart", "text", "text")
USER_PART = Union(
    "UserPart",
    [
        TEXT,
        Struct("ImagePart", "", "image_url", {"image_url": Struct("ImageUrl", "url")}),
        Struct("FilePart", "", "file", {"file": Struct("File", "filename file_data")}),
    ],
)
# Mistral.
THINKING = Struct("ThinkingPart", tag="thinking", overlay={"thinking!": [[TEXT]]}, upstream=False)
TOOL_CALL = Struct(
    "ToolCall",
    "id",
    "function",
    {"function": Struct("CalledFunction", "name arguments")},
    overlay={"extra_content": OBJECT},  # Gemini.
)
ASSISTANT = Struct(
    "AssistantMessage",
    tag="assistant",
    nested={"tool_calls": TOOL_CALL},
    overlay={
        "content": [STRING, [TEXT, THINKING]],
        "reasoning_content": STRING,
        "reasoning": STRING,
        "reasoning_details": list_of(OBJECT),  # OpenRouter.
    },
)
MESSAGE = Union(
    "Message",
    [
        Struct("SystemMessage", "", "system", {"content": TEXT}),
        Struct("UserMessage", "", "user", {"content": USER_PART}),
        ASSISTANT,
        Struct("ToolMessage", "tool_call_id", "tool", {"content": TEXT}),
    ],
)
FUNCTION = Struct("Function", "name description parameters")
FUNCTION_TOOL = Struct("FunctionTool", "", "function", {"function": FUNCTION})
CHOSEN = {"function": Struct("ChosenFunction", "name")}
JSON_SCHEMA = {"json_schema": Struct("JsonSchema", "name schema strict")}
REQUEST = Struct(
    "Request",
    "model stream max_tokens max_completion_tokens temperature top_p stop reasoning_effort",
    nested={
        "tools": Union("Tool", [FUNCTION_TOOL], passes_dicts=True),
        "messages": MESSAGE,
        "tool_choice": Struct("ChooseFunction", "", "function", CHOSEN),
        "response_format": Struct("Format", "", "json_schema", JSON_SCHEMA),
        "stream_options": Struct("StreamOptions", "include_usage"),
    },
    overlay={
        # OpenRouter.
        "reasoning": Struct("ReasoningConfig", overlay={"effort!": STRING}, upstream=False),
        # DeepSeek, Kimi and Z.ai.
        "thinking": Struct("ThinkingDisabled", tag="disabled", upstream=False),
    },
)

# What we read.

USAGE = Struct(
    "Usage",
    "prompt_tokens completion_tokens total_tokens",
    nested={
        "prompt_tokens_details": Struct(
            "PromptDetails", "cached_tokens cache_write_tokens audio_tokens"
        ),
        "completion_tokens_details": Struct("CompletionDetails", "reasoning_tokens"),
    },
    overlay={
        "prompt_cache_hit_tokens": INTEGER,
        "cached_tokens": INTEGER,
        "cache_creation_input_tokens": INTEGER,
        "reasoning_tokens": INTEGER,
    },
)
FUNCTION_DELTA = Struct("FunctionDelta", "name", overlay={"arguments": [STRING, OBJECT]})
CALL_DELTA = Struct(
    "CallDelta", "index id", nested={"function": FUNCTION_DELTA}, overlay={"extra_content": OBJECT}
)
THOUGHT = Struct("Thought", overlay={"text": STRING}, upstream=False)
PART = Struct("Part", overlay={"text": STRING, "thinking": [STRING, [THOUGHT]]}, upstream=False)
URL_CITATION = Struct(
    "UrlCitation",
    overlay={
        "url": STRING,
        "title": STRING,
        "content": STRING,
        "start_index": INTEGER,
        "end_index": INTEGER,
    },
    upstream=False,
)
ANNOTATION = Struct(
    "Annotation",
    overlay={"url_citation": URL_CITATION, "url": STRING, "title": STRING},
    upstream=False,
)
IMAGE_URL = Struct("GeneratedUrl", overlay={"url": STRING}, upstream=False)
IMAGE = Struct("GeneratedImage", overlay={"image_url": IMAGE_URL}, upstream=False)
DELTA = Struct(
    "Delta",
    "refusal",
    nested={"tool_calls": CALL_DELTA, "function_call": FUNCTION_DELTA},
    overlay={
        "content": [STRING, [PART]],
        "reasoning_content": STRING,
        "reasoning": STRING,
        "reasoning_details": list_of(OBJECT),
        "annotations": [[ANNOTATION]],
        "images": [[IMAGE]],
    },
)
CHOICE = Struct(
    "Choice",
    "index finish_reason",
    nested={"delta": DELTA},
    overlay={"native_finish_reason": STRING, "usage": USAGE, "error": ANY},
)
CHUNK = Struct(
    "Chunk",
    "model",
    nested={"choices": CHOICE, "usage": USAGE},
    overlay={
        "error": ANY,
        "message": ANY,  # This and the next hold an error that is not wrapped.
        "detail": ANY,
        "x_groq": Struct("Groq", overlay={"usage": USAGE, "error": ANY}, upstream=False),
        "citations": list_of(ANY),  # Perplexity.
    },
)

SELECTION = Selection("completions", {"request": REQUEST, "event": CHUNK})
