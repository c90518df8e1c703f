"""What we take from OpenAI Responses."""

from schemas.selection import ANY, Selection, Struct, Union

# What we send.

PART = Union(
    "InputPart",
    [
        Struct("InputText", "text", "input_text"),
        Struct("InputImage", "image_url detail", "input_image"),
        Struct("InputFile", "filename file_data file_url", "input_file"),
    ],
)
ITEM = Union(
    "InputItem",
    [
        Struct("Message", "role phase", "message", {"content": PART}),
        Struct("FunctionCall", "call_id name arguments namespace status", "function_call"),
        Struct("FunctionCallOutput", "call_id!", "function_call_output", {"output": PART}),
        Struct(
            "Reasoning",
            # Servers take a turn's item ids from all of its items or from none; we send none.
            "id? encrypted_content",
            "reasoning",
            {
                "summary": Struct("SummaryText", "text", "summary_text"),
                "content": Struct("ReasoningText", "text", "reasoning_text"),
            },
        ),
    ],
    passes_dicts=True,
)
FUNCTION_TOOL = Struct("FunctionTool", "name description parameters strict", "function")
FORMAT = Struct("Format", "name schema strict", "json_schema")
REQUEST = Struct(
    "Request",
    "model instructions stream store include max_output_tokens temperature top_p"
    " top_logprobs parallel_tool_calls",
    nested={
        "tools": Union("Tool", [FUNCTION_TOOL], passes_dicts=True),
        "input": ITEM,
        "tool_choice": Struct("ChooseFunction", "name", "function"),
        "reasoning": Struct("ReasoningConfig", "effort summary"),
        "text": Struct("TextConfig", nested={"format": FORMAT}),
    },
)

# What we read.

ANNOTATION = Struct(
    "Annotation",
    "url title start_index end_index file_id filename",
    "url_citation file_citation container_file_citation",
)
MESSAGE_PART = Struct(
    "MessagePart",
    "type text refusal",
    "output_text refusal",
    {"annotations": ANNOTATION},
    overlay={"logprobs": ANY},
)
THOUGHT = Struct("Thought", "text")
OUTPUT_ITEM = Union(
    "Item",
    [
        Struct("MessageItem", "id phase status", "message", {"content": MESSAGE_PART}),
        Struct("CallItem", "id call_id name arguments namespace status", "function_call"),
        Struct(
            "ReasoningItem",
            "id encrypted_content",
            "reasoning",
            {"summary": THOUGHT, "content": THOUGHT},
        ),
        Struct("ImageItem", "id result output_format", "image_generation_call"),
    ],
    deferred=True,
)
USAGE = Struct(
    "Usage",
    "input_tokens output_tokens total_tokens",
    nested={
        "input_tokens_details": Struct("InputDetails", "cached_tokens cache_write_tokens"),
        "output_tokens_details": Struct("OutputDetails", "reasoning_tokens"),
    },
    deferred=True,
)
RESPONSE = Struct(
    "Response",
    "id model status service_tier",
    nested={
        "output": OUTPUT_ITEM,
        "usage": USAGE,
        "incomplete_details": Struct("IncompleteDetails", "reason"),
    },
    overlay={"error": ANY, "input_transformations": ANY},
)
ENDED = {"response!": RESPONSE}
DELTA = "delta! item_id output_index"
DONE = "text item_id output_index"
EVENT = Union(
    "Event",
    [
        Struct("Created", "", "response.created", {"response": Struct("Opening", "model")}),
        Struct("ItemAdded", "output_index", "response.output_item.added", {"item!": OUTPUT_ITEM}),
        Struct("ItemDone", "output_index", "response.output_item.done", {"item!": OUTPUT_ITEM}),
        Struct("TextDelta", DELTA, "response.output_text.delta"),
        Struct(
            "TextDone",
            DONE + " content_index",
            "response.output_text.done",
            overlay={"logprobs": ANY},
        ),
        Struct(
            "PartDone",
            "item_id output_index content_index",
            "response.content_part.done",
            # It repeats the log probabilities, which are slow to build.
            {"part": Struct("DonePart", "type text refusal", "output_text refusal")},
        ),
        Struct("RefusalDone", "refusal", "response.refusal.done"),
        Struct("SummaryDone", DONE + " summary_index", "response.reasoning_summary_text.done"),
        Struct("ReasoningDone", DONE, "response.reasoning_text.done"),
        Struct("AudioDelta", tag="response.audio.delta"),
        Struct("TranscriptDelta", tag="response.audio.transcript.delta"),
        Struct("RefusalDelta", DELTA, "response.refusal.delta"),
        Struct("ArgumentsDelta", DELTA, "response.function_call_arguments.delta"),
        Struct(
            "ArgumentsDone",
            "arguments item_id output_index",
            "response.function_call_arguments.done",
        ),
        Struct("SummaryDelta", DELTA + " summary_index", "response.reasoning_summary_text.delta"),
        Struct("ReasoningDelta", DELTA, "response.reasoning_text.delta"),
        Struct(
            "AnnotationAdded",
            "item_id output_index",
            "response.output_text.annotation.added",
            {"annotation": ANNOTATION},
        ),
        Struct("Completed", "", "response.completed", ENDED),
        Struct("Incomplete", "", "response.incomplete", ENDED),
        Struct("Failed", "", "response.failed", ENDED),
        Struct("Error", tag="error"),
        Struct("Keepalive", tag="keepalive", upstream=False),
    ],
    skips_rest=True,
)

SELECTION = Selection(
    "responses", {"request": REQUEST, "event": EVENT, "count": Struct("Count", "input_tokens!")}
)
