"""What we take from Ollama's own API, and what its server has that its Python client lacks."""

from schemas.selection import ANY, OBJECT, STRING, Schema, Selection, Struct, Union, list_of

BOOLEAN: Schema = {"type": "boolean"}


def _documents() -> dict[str, Schema]:
    from ollama import ChatResponse, ShowResponse
    from ollama._types import ChatRequest

    reply = ChatResponse.model_json_schema()
    return {
        "request": ChatRequest.model_json_schema(),
        "event": reply,
        "usage": reply,
        "show": ShowResponse.model_json_schema(),
    }


# What we send.

TOOL_CALL = Struct(
    "ToolCall",
    nested={"function": Struct("CalledFunction", "name", overlay={"arguments!": ANY})},
    overlay={"id": STRING},
)
MESSAGE = Struct(
    "Message",
    "role content! thinking tool_name",
    nested={"tool_calls": TOOL_CALL},
    overlay={"images": list_of(STRING), "tool_call_id": STRING},
)
FUNCTION = Struct("Function", "name! description parameters")
FUNCTION_TOOL = Struct("FunctionTool", "type!", nested={"function!": FUNCTION})
REQUEST = Struct(
    "Request",
    "model stream format think logprobs top_logprobs",
    nested={
        "options": Struct("ModelOptions", "num_ctx num_predict temperature top_p stop seed"),
        "tools": Union("Tool", [FUNCTION_TOOL], passes_dicts=True),
        "messages": MESSAGE,
    },
    overlay={"truncate!": BOOLEAN, "shift!": BOOLEAN},
)

# What we read.

CALL = Struct(
    "Call",
    nested={"function!": Struct("Called", "name!", overlay={"arguments": [OBJECT, STRING]})},
)
DELTA = Struct("Delta", "content thinking", nested={"tool_calls": CALL}, overlay={"images": ANY})
CHUNK = Struct(
    "Chunk",
    "model done done_reason",
    nested={"message": DELTA},
    overlay={"logprobs": ANY, "error": ANY},
)

SELECTION = Selection(
    "ollama",
    {
        "request": REQUEST,
        "event": CHUNK,
        "usage": Struct("Usage", "prompt_eval_count eval_count"),
        "show": Struct("ModelInfo", "capabilities"),
    },
    _documents,
)
