"""The models among which conversations move."""

from typing import NamedTuple

import mycomodel as myco
from tests.protocols.converse.support import PROFILE, TITAN

MESSAGES, RESPONSES, CHAT, OLLAMA, GEMINI, CONVERSE = (
    myco.Protocol.ANTHROPIC_MESSAGES,
    myco.Protocol.OPENAI_RESPONSES,
    myco.Protocol.OPENAI_COMPLETIONS,
    myco.Protocol.OLLAMA_CHAT,
    myco.Protocol.GEMINI_GENERATE_CONTENT,
    myco.Protocol.BEDROCK_CONVERSE,
)
Mode = myco.ThinkingMode


class Endpoint(NamedTuple):
    protocol: myco.Protocol
    server: str
    api_id: str
    thinking: Mode = Mode.EFFORT
    thinks: bool = True
    reads_thoughts: bool = True
    """Whether the text of its thinking must go back. Its signatures always must."""
    takes_tools: bool = True

    @property
    def origin(self):
        """Anthropic's own models may read each other's thinking."""
        return self[:2] if self.server == "anthropic" else self[:3]


BOUND = [
    Endpoint(MESSAGES, "anthropic", "claude-opus-5-5", Mode.ADAPTIVE),
    Endpoint(MESSAGES, "anthropic", "claude-sonnet-5-5", Mode.NONE),
    Endpoint(MESSAGES, "azure", "claude-fable-5-1", Mode.ADAPTIVE),
    Endpoint(MESSAGES, "vertex", "claude-opus-5-5", Mode.ADAPTIVE),
    Endpoint(MESSAGES, "bedrock", "anthropic.claude-opus-5-5", Mode.ADAPTIVE),
    Endpoint(CHAT, "openrouter", "anthropic/claude-opus-5.5"),
    Endpoint(CONVERSE, "bedrock", "global.anthropic.claude-opus-5-5"),
]
OTHERS = [
    Endpoint(MESSAGES, "anthropic", "claude-haiku-4-5", Mode.BUDGET),
    Endpoint(MESSAGES, "anthropic", "claude-sonnet-4-6", Mode.ADAPTIVE),
    Endpoint(MESSAGES, "generic", "minimax-m2", Mode.BUDGET),
    Endpoint(MESSAGES, "kimi", "kimi-k2.5", Mode.BUDGET),
    Endpoint(RESPONSES, "openai", "gpt-5.6"),
    Endpoint(RESPONSES, "azure", "gpt-5-mini"),
    Endpoint(RESPONSES, "xai", "grok-4.5"),
    Endpoint(RESPONSES, "deepseek", "deepseek-v4"),
    Endpoint(RESPONSES, "llamacpp", "qwen3"),
    Endpoint(CHAT, "generic", "smol"),
    Endpoint(CHAT, "generic", "moonshotai/kimi-k2.5"),
    Endpoint(CHAT, "openai", "gpt-5.6", Mode.NONE),
    Endpoint(CHAT, "azure", "Mistral-Large-3", Mode.NONE),
    Endpoint(CHAT, "gemini", "gemini-3-pro"),
    Endpoint(CHAT, "openrouter", "google/gemini-3-pro"),
    Endpoint(CHAT, "openrouter", "openai/gpt-5.2"),
    Endpoint(CHAT, "openrouter", "moonshotai/kimi-k2-thinking"),
    Endpoint(CHAT, "deepseek", "deepseek-v4"),
    Endpoint(CHAT, "groq", "openai/gpt-oss-120b"),
    Endpoint(CHAT, "groq", "llama-3.3-70b", Mode.NONE, thinks=False),
    Endpoint(CHAT, "cerebras", "gpt-oss-120b"),
    Endpoint(CHAT, "mistral", "mistral-small-latest"),
    Endpoint(CHAT, "kimi", "kimi-k2.6"),
    Endpoint(CHAT, "xai", "grok-4.5"),
    Endpoint(CHAT, "together", "Qwen/Qwen3"),
    Endpoint(CHAT, "zai", "glm-5"),
    Endpoint(CHAT, "ollama", "qwen3"),
    Endpoint(CHAT, "llamacpp", "gemma-3-4b"),
    Endpoint(CHAT, "vllm", "mistralai/Devstral-Small"),
    Endpoint(CHAT, "lmstudio", "qwen3"),
    Endpoint(OLLAMA, "ollama", "qwen3"),
    Endpoint(OLLAMA, "ollama", "gpt-oss:20b"),
    Endpoint(OLLAMA, "ollama", "smol-text-only", Mode.NONE, thinks=False),
    *(
        Endpoint(GEMINI, host, api_id, reads_thoughts=False)
        for host in ("gemini", "vertex")
        for api_id in ("gemini-2.5-pro", "gemini-3-flash-preview", "gemini-4-argon")
    ),
    Endpoint(CONVERSE, "bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"),
    Endpoint(CONVERSE, "bedrock", "us.anthropic.claude-sonnet-4-6"),
    Endpoint(CONVERSE, "bedrock", "global.openai.gpt-6-sol"),
    Endpoint(CONVERSE, "bedrock", PROFILE, Mode.NONE),
    *(
        Endpoint(CONVERSE, "bedrock", api_id, reads_thoughts=False)
        for api_id in ("us.amazon.nova-2-lite-v1:0", "openai.gpt-oss-120b-1:0", "zai.glm-5")
    ),
    *(
        Endpoint(CONVERSE, "bedrock", api_id, Mode.NONE, thinks=False)
        for api_id in (
            "us.meta.llama4-maverick-17b-instruct-v1:0",
            "us.mistral.pixtral-large-2502-v1:0",
            "us.writer.palmyra-x5-v1:0",
        )
    ),
    Endpoint(CONVERSE, "bedrock", TITAN, Mode.NONE, thinks=False, takes_tools=False),
]

GROUPS = [BOUND, *([e for e in OTHERS if e.protocol is p] for p in myco.Protocol), OTHERS]
