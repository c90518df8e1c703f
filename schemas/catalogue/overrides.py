"""Where the providers' own docs or errors contradict the tables, or add to them."""

from typing import Any, NamedTuple


class Override(NamedTuple):
    provider: str
    models: str
    """A pattern of whole ids. If it matches none, the run stops, so that no override goes stale."""
    facts: dict[str, Any]
    reason: str


OVERRIDES = (
    Override(
        "openai",
        r"gpt-5\.\d-chat-latest",
        {"efforts": ["medium"]},
        "the models of ChatGPT have this one level, as pydantic-ai records",
    ),
    Override(
        "openai",
        r"gpt-5-chat(-latest)?",
        {"efforts": []},
        "litellm says that it reasons, but pydantic-ai does not, and no effort cannot be refused",
    ),
    Override(
        "gemini",
        r"(gemini-)?gemma-[23]-.*",
        {"efforts": []},
        "Gemma thinks only from version 4",
    ),
    Override(
        "deepseek",
        r"deepseek-(reasoner|r1)",
        {"efforts": ["low", "high", "max"]},
        "these names cannot stop thinking, as pydantic-ai records",
    ),
    Override(
        "kimi",
        r"moonshot-v1-.*",
        {"efforts": []},
        "these came before Kimi's thinking models",
    ),
    Override(
        "xai",
        r"grok-(4\.20|build-0|code-fast).*",
        {"efforts": []},
        "xAI answers 400 to any effort for these, although most of them reason",
    ),
    Override(
        "xai",
        r"grok-4\.3(-latest)?",
        {"efforts": ["off", "low", "medium", "high"]},
        "xAI documents xhigh only from Grok 4.6",
    ),
    Override(
        "xai",
        r"grok-(4\.5(-latest)?|build-latest)",
        {"efforts": ["low", "medium", "high"]},
        "xAI documents xhigh only from Grok 4.6, and build-latest is an alias of 4.5",
    ),
    Override(
        "gemini",
        r"gemini-2\.5-flash",
        {"efforts": ["minimal", "low", "medium", "high"]},
        "the Developer API routes this name to 3.5 Flash-Lite, which cannot stop thinking",
    ),
    Override(
        "zai",
        r"glm-(4\.[5-7]|5(\.1|v|-|$)).*",
        {"efforts": ["off"]},
        "levels came with GLM-5.2; before it, thinking is only on or off",
    ),
    Override(
        "bedrock",
        r"anthropic\.claude-3-7-sonnet-.*",
        {"output": 64_000},
        "litellm has the 8,192 of Claude 3.5; Anthropic's errors name 64,000, and Bedrock takes"
        " more than 8,192 (langchain-aws issue 471)",
    ),
    Override(
        "openrouter",
        r"openrouter/.*",
        {"efforts": None},
        "a router may pick a model that cannot stop thinking, so it has no known off switch",
    ),
)
