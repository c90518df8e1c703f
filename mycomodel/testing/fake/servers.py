"""How each named server departs from its protocol."""

from dataclasses import dataclass
from typing import Literal

EFFORTS = frozenset({"none", "minimal", "low", "medium", "high", "xhigh", "max"})


@dataclass(frozen=True, kw_only=True)
class Server:
    """One server's habits. The defaults describe an ordinary compatible server."""

    name: str
    error_shape: Literal["nested", "numeric", "listed", "flat", "string"] = "nested"

    # What it takes on Chat Completions.
    openai: bool = False  # runs OpenAI's own validation
    local: bool = False  # renders the model's chat template, and so enforces the template's rules
    text_only: bool = False  # whatever the model
    images_in_results: bool = False
    pdfs: Literal["file", "image_url", "document_url", None] = "file"  # the part that holds one
    json_schemas: bool = True
    efforts: frozenset[str] = EFFORTS
    refuses_reasoning_content: bool = False

    # What it sends on Chat Completions.
    reasoning: Literal["reasoning_content", "reasoning", "details", "parts", None] = (
        "reasoning_content"
    )
    usage_unasked: bool = False
    usage_place: Literal["chunk", "choice", "x_groq"] = "chunk"
    reasoning_counted_apart: bool = False

    # How reasoning travels on Responses: encrypted always, encrypted on request, or as text.
    blobs: Literal["always", "asked", "never"] = "asked"


_OPENAI_CHAT_EFFORTS = EFFORTS - {"max"}

SERVERS = {
    server.name: server
    for server in (
        Server(name="generic"),
        Server(name="anthropic"),
        Server(
            name="openai", openai=True, efforts=_OPENAI_CHAT_EFFORTS, reasoning=None, blobs="always"
        ),
        Server(
            name="azure",
            openai=True,
            pdfs=None,
            efforts=_OPENAI_CHAT_EFFORTS,
            reasoning=None,
            blobs="always",
        ),
        Server(
            name="gemini",
            pdfs="image_url",
            error_shape="listed",
            reasoning=None,
            reasoning_counted_apart=True,
        ),
        Server(
            name="openrouter",
            error_shape="numeric",
            images_in_results=True,
            reasoning="details",
            usage_unasked=True,
        ),
        Server(
            name="deepseek",
            pdfs=None,
            json_schemas=False,
            efforts=frozenset({"low", "medium", "high", "max"}),
            blobs="never",
        ),
        Server(
            name="groq", refuses_reasoning_content=True, reasoning="reasoning", usage_place="x_groq"
        ),
        Server(
            name="mistral",
            pdfs="document_url",
            error_shape="flat",
            reasoning="parts",
            usage_unasked=True,
        ),
        Server(name="xai", error_shape="string", reasoning_counted_apart=True),
        Server(name="together", reasoning="reasoning", usage_unasked=True),
        Server(
            name="cerebras",
            error_shape="flat",
            refuses_reasoning_content=True,
            reasoning="reasoning",
            usage_unasked=True,
        ),
        Server(name="kimi", efforts=EFFORTS - {"none"}, usage_place="choice"),
        Server(name="zai", json_schemas=False),
        Server(name="vertex", error_shape="listed", reasoning=None, reasoning_counted_apart=True),
        Server(name="bedrock"),
        Server(
            name="ollama",
            pdfs=None,
            local=True,
            images_in_results=True,
            reasoning="reasoning",
            blobs="never",
        ),
        Server(name="llamacpp", pdfs=None, local=True, images_in_results=True, blobs="never"),
        Server(name="vllm", local=True, reasoning="reasoning", blobs="never"),
        Server(name="lmstudio", local=True, blobs="never"),
    )
}


def server_named(name: str) -> Server:
    """The server with this name, or a `ValueError` that lists the names."""
    if name not in SERVERS:
        raise ValueError(f"no fake server is called {name!r}; choose from {', '.join(SERVERS)}")
    return SERVERS[name]
