"""What we take from Chat Completions, and what compatible servers add to it."""

from schemas.selection import ANY, INTEGER, OBJECT, STRING, Selection, Struct, Union, list_of

# What we send.

TEXT = Struct("TextPart", "text", "text", overlay={"cache_control": OBJECT})  # For OpenRouter.
USER_PART = Union(
    "UserPart",
    [
        TEXT,
        Struct("ImagePart", "", "image_url", {"image_url": Struct("ImageUrl", "url")}),
        Struct("FilePart", "", "file", {"file": Struct("File", "filename file_data")}),
        # Mistral.
        Struct(
            "DocumentPart", tag="document_url", overlay={"document_url!": STRING}, upstream=False
        ),
    ],
)
# Mistral.
THINKING = Struct("ThinkingPart", tag="thinking", overlay={"thinking!": [[TEXT]]}, upstream=False)
# Databricks.
SUMMARY = Struct(
    "SummaryText",
    tag="summary_text",
    overlay={"text!": STRING, "signature": STRING},
    upstream=False,
)
REASONING = Struct(
    "ReasoningPart",
    tag="reasoning",
    overlay={"summary": [[SUMMARY]], "text": STRING},
    upstream=False,
)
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
        "content": [STRING, [TEXT, THINKING, REASONING], {"type": "null"}],
        "reasoning_content": STRING,
        "reasoning": STRING,
        "reasoning_details": list_of(OBJECT),  # OpenRouter.
        "thinking_blocks": list_of(OBJECT),  # litellm's proxy.
        "reasoning_text": STRING,  # This and the next are Copilot's.
        "reasoning_opaque": STRING,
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
    "model stream max_tokens max_completion_tokens temperature top_p stop reasoning_effort"
    " seed logprobs top_logprobs parallel_tool_calls",
    nested={
        "tools": Union("Tool", [FUNCTION_TOOL], passes_dicts=True),
        "messages": MESSAGE,
        "tool_choice": Struct("ChooseFunction", "", "function", CHOSEN),
        "response_format": Union(
            "ResponseFormat",
            [
                Struct("Format", "", "json_schema", JSON_SCHEMA),
                Struct("JsonMode", "", "json_object"),
            ],
        ),
        "stream_options": Struct("StreamOptions", "include_usage"),
    },
    overlay={
        "random_seed": INTEGER,  # Mistral.
        "chat_template_kwargs": OBJECT,  # llama.cpp.
        # OpenRouter takes `effort`, and Together `enabled`.
        "reasoning": Struct(
            "ReasoningConfig",
            overlay={"effort": STRING, "enabled": {"type": "boolean"}},
            upstream=False,
        ),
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
    deferred=True,
)
FUNCTION_DELTA = Struct("FunctionDelta", "name", overlay={"arguments": [STRING, OBJECT]})
CALL_DELTA = Struct(
    "CallDelta",
    "index id",
    nested={"function": FUNCTION_DELTA},
    overlay={"extra_content": OBJECT, "custom": ANY},
)
THOUGHT = Struct("Thought", overlay={"text": STRING, "signature": STRING}, upstream=False)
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
PART = Struct(
    "Part",
    overlay={
        "type": STRING,
        "text": STRING,
        "refusal": STRING,
        "thinking": [STRING, [THOUGHT]],
        "summary": [[THOUGHT]],
        "image_url": IMAGE_URL,
    },
    upstream=False,
)
DELTA = Struct(
    "Delta",
    "refusal",
    nested={"tool_calls": CALL_DELTA, "function_call": FUNCTION_DELTA},
    overlay={
        "content": [STRING, [PART]],
        "reasoning_content": STRING,
        "reasoning": STRING,
        "reasoning_details": list_of(OBJECT),
        "thinking_blocks": list_of(OBJECT),
        "reasoning_text": STRING,
        "reasoning_opaque": STRING,
        "audio": ANY,
        "annotations": [[ANNOTATION]],
        "images": [[IMAGE]],
    },
)
CHOICE = Struct(
    "Choice",
    "index finish_reason",
    nested={"delta": DELTA},
    overlay={
        "native_finish_reason": STRING,
        "usage": ANY,
        "error": ANY,
        "message": DELTA,
        "logprobs": ANY,
    },
)
CHUNK = Struct(
    "Chunk",
    "model",
    nested={"choices": CHOICE, "usage": USAGE},
    overlay={
        "error": ANY,
        "x_groq": Struct("Groq", overlay={"usage": ANY, "error": ANY}, upstream=False),
        "citations": ANY,  # Perplexity.
    },
)

SELECTION = Selection("completions", {"request": REQUEST, "event": CHUNK})
