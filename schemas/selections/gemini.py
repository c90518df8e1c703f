"""What we take from Gemini's generateContent. Nothing is tagged: a part has optional fields."""

from typing import Any

import pydantic

from schemas.selection import ANY, INTEGER, OBJECT, STRING, Schema, Selection, Struct, Union

# What we send.

BLOB = Struct("Blob", "mimeType! data!")
CONTENT = Struct(
    "Content",
    "role",
    nested={
        "parts!": Union(
            "Part",
            [
                Struct("Text", "text! thought thoughtSignature"),
                Struct("Inline", "thought thoughtSignature", nested={"inlineData!": BLOB}),
                Struct("File", nested={"fileData!": Struct("FileData", "mimeType! fileUri!")}),
                Struct(
                    "Call",
                    "thoughtSignature",
                    # The arguments are given already encoded.
                    nested={
                        "functionCall!": Struct("FunctionCall", "id name!", overlay={"args!": ANY})
                    },
                ),
                Struct(
                    "Result",
                    nested={
                        "functionResponse!": Struct(
                            "FunctionResponse",
                            "id name! response!",
                            nested={"parts": Struct("ResultMedia", nested={"inlineData!": BLOB})},
                        )
                    },
                ),
            ],
            passes_dicts=True,
        )
    },
)
FUNCTIONS = Struct(
    "Functions",
    nested={"functionDeclarations!": Struct("Function", "name! description parametersJsonSchema!")},
)
REQUEST = Struct(
    "Request",
    "continuationToken",
    nested={
        "systemInstruction": CONTENT,
        "tools": Union("Tool", [FUNCTIONS], passes_dicts=True),
        "toolConfig": Struct(
            "ToolConfig",
            "includeServerSideToolInvocations",
            nested={"functionCallingConfig": Struct("CallingConfig", "mode! allowedFunctionNames")},
        ),
        "contents!": CONTENT,
        "generationConfig": Struct(
            "GenerationConfig",
            "maxOutputTokens temperature topP stopSequences seed responseLogprobs logprobs"
            " responseMimeType responseJsonSchema",
            nested={
                "thinkingConfig": Struct(
                    "ThinkingConfig", "includeThoughts thinkingBudget thinkingLevel"
                )
            },
        ),
    },
)

# What we read.

REPLY_PART = Struct(
    "ReplyPart",
    "text thought thoughtSignature fileData executableCode codeExecutionResult toolCall"
    " toolResponse audioTranscription functionResponse",
    nested={
        "inlineData": Struct("ReplyBlob", "mimeType data!"),
        "functionCall": Struct(
            "ReplyCall",
            "id name args willContinue",
            nested={
                "partialArgs": Struct(
                    "PartialArg",
                    "jsonPath! stringValue boolValue willContinue",
                    # A whole number is to stay an int. With no value at all, it is null.
                    overlay={"numberValue": [INTEGER, {"type": "number"}]},
                )
            },
        ),
    },
)
GROUNDING = Struct(
    "Grounding",
    nested={
        "groundingChunks": Struct(
            "GroundingChunk",
            nested={
                "web": Struct("WebSource", "uri title"),
                "retrievedContext": Struct("RetrievedSource", "uri title text documentName"),
                "maps": Struct("MapsSource", "uri title text"),
                "image": Struct("ImageSource", "sourceUri title"),
            },
        ),
        "groundingSupports": Struct(
            "GroundingSupport",
            "groundingChunkIndices",
            nested={"segment": Struct("Segment", "startIndex endIndex text")},
        ),
    },
    deferred=True,
)
QUOTE = Struct("Quote", "startIndex endIndex uri title")
TOKEN = Struct("Token", "token logProbability")
CANDIDATE = Struct(
    "Candidate",
    "index finishReason finishMessage continuationToken",
    nested={
        "content": Struct("ReplyContent", nested={"parts": REPLY_PART}),
        "groundingMetadata": GROUNDING,
        "citationMetadata": Struct(
            "Quotes",
            nested={"citations": QUOTE},
            overlay={"citationSources": [[QUOTE]]},  # The Developer API's name.
            deferred=True,
        ),
        "logprobsResult": Struct(
            "Logprobs",
            nested={
                "chosenCandidates": TOKEN,
                "topCandidates": Struct("TopTokens", nested={"candidates": TOKEN}),
            },
            deferred=True,
        ),
    },
    overlay={"safetyRatings": ANY, "urlContextMetadata": ANY},  # Passed on as they are.
)
USAGE = Struct(
    "Usage",
    "promptTokenCount cachedContentTokenCount toolUsePromptTokenCount candidatesTokenCount"
    " thoughtsTokenCount totalTokenCount",
)
CHUNK = Struct(
    "Chunk",
    "modelVersion responseId",
    nested={
        "candidates": CANDIDATE,
        "promptFeedback": Struct("Feedback", "blockReason blockReasonMessage"),
        "usageMetadata": USAGE,
    },
    overlay={"error": [OBJECT, STRING]},
)


def documents() -> dict[str, Schema]:
    """The SDK has no type for a request's body, so one is put together from those of its fields."""
    from google.genai import types

    fields: dict[str, Any] = {
        "contents": list[types.Content],
        "systemInstruction": types.Content,
        "tools": list[types.Tool],
        "toolConfig": types.ToolConfig,
        "generationConfig": types.GenerationConfig,
        "continuationToken": types.Candidate.model_fields["continuation_token"].annotation,
    }
    optional: dict[str, Any] = {name: (kind | None, None) for name, kind in fields.items()}
    roots: dict[str, Any] = {
        "request": pydantic.create_model("Request", **optional),
        "event": types.GenerateContentResponse,
        "count": types.CountTokensResponse,
    }
    return {name: pydantic.TypeAdapter(root).json_schema() for name, root in roots.items()}


SELECTION = Selection(
    "gemini",
    {"request": REQUEST, "event": CHUNK, "count": Struct("Count", "totalTokens!")},
    documents,
)
