"""One row for each provider: where it is, what it is called, and how it departs from a protocol."""

import re
from collections.abc import Mapping

from msgspec import Struct

from mycomodel.config import Dialect, Effort, Protocol, ThinkingMode

_MESSAGES, _RESPONSES = Protocol.ANTHROPIC_MESSAGES, Protocol.OPENAI_RESPONSES
_CHAT = Protocol.OPENAI_COMPLETIONS

GENERIC = "generic"
"""The name of any server that is not listed."""
ANTHROPIC_OLD_VERSION, ANTHROPIC_NEW_VERSION = "2023-06-01", "2026-10-21"
GEMINI_STAND_IN = "skip_thought_signature_validator"


class Provider(Struct, frozen=True, kw_only=True):
    name: str
    base_url: str | None = None
    """`None` if each customer has their own."""
    protocol: Protocol = _CHAT
    """What `connect` speaks by default."""
    other_urls: Mapping[Protocol, str] = {}
    """The protocols that are not served at `base_url`."""
    hosts: str = ""
    """A pattern of the hosts by which a `base_url` is known to be this provider's. It spells out
    their last label but one."""
    needs_token: bool = True
    keeps_dialect: bool = True
    """Whether `connect` keeps the dialect at a `base_url` on another host."""
    tracing_name: str | None = None
    """Its name in OpenTelemetry's conventions, if that differs."""
    dialect: Dialect = Dialect()


def levels(names: str) -> tuple[Effort, ...]:
    return tuple(map(Effort, names.split()))


COMPATIBLE = Dialect(
    provider=GENERIC,
    key_header=None,
    max_request_bytes=None,
    context_window_tokens=None,
    max_output_tokens=None,
    caps_output=False,
    reads_images=True,
    reads_documents=True,
    reads_audio=True,
    reads_video=True,
    fetches_images=True,
    refused_image_types=(),
    forces_tools=True,
    forces_tools_when_off=False,
    sampling="always",
    temperature_excludes_top_p=False,
    least_top_p=0.95,
    structured_output="native",
    efforts=None,
    thinking_off=None,
    signs_thinking=False,
    ignored_choices=(),
    unsupported_options=(),
    tool_schemas="any",
    drops_unknown_calls=False,
    truncates_prompts=False,
    call_id="c{serial:08d}",
    anthropic_version=ANTHROPIC_OLD_VERSION,
    default_output_tokens=32_000,
    thinking_mode=ThinkingMode.BUDGET,
    refused_thinking_mode=None,
    thinks_unasked=False,
    shares_reasoning=False,
    prompt_place="instructions",
    encrypts_reasoning=True,
    least_output_tokens=1,
    reports_cuts=True,
    calls_last=False,
    limit_field="max_tokens",
    seed_field="seed",
    document_part="file",
    marks_cache=False,
    asks_for_usage=True,
    nests_effort=False,
    reasons_with_tools=True,
    alternates=False,
    reasoning_stand_in=None,
    signature_stand_in=None,
)
"""What most compatible servers accept. It gives every field, and all other rules are laid on it."""

_ROWS = (
    Provider(name=GENERIC, needs_token=False, keeps_dialect=False),
    Provider(
        name="anthropic",
        base_url="https://api.anthropic.com",
        protocol=_MESSAGES,
        hosts=r"api\.anthropic\.com",
        keeps_dialect=False,  # The newer version is known to work only on its own host.
        dialect=Dialect(
            anthropic_version=ANTHROPIC_NEW_VERSION,
            max_request_bytes=32 * 1024 * 1024,
            signs_thinking=True,
            shares_reasoning=True,
            thinking_mode=ThinkingMode.ADAPTIVE,
        ),
    ),
    Provider(
        name="openai",
        base_url="https://api.openai.com/v1",
        protocol=_RESPONSES,
        hosts=r"(\w+\.)?api\.openai\.com",
        dialect=Dialect(
            tool_schemas="openai", limit_field="max_completion_tokens", prompt_place="developer"
        ),
    ),
    Provider(
        name="azure",
        protocol=_RESPONSES,
        hosts=r".+\.(openai|services\.ai|cognitiveservices)\.azure\.com",
        tracing_name="azure.ai.openai",
        dialect=Dialect(
            tool_schemas="openai",
            limit_field="max_completion_tokens",
            prompt_place="developer",
            key_header="api-key",
            # A deployment that does not reason refuses to be asked, and its name need not tell.
            encrypts_reasoning=False,
        ),
    ),
    Provider(
        name="gemini",
        base_url="https://generativelanguage.googleapis.com/v1beta",
        protocol=Protocol.GEMINI_GENERATE_CONTENT,
        other_urls={_CHAT: "https://generativelanguage.googleapis.com/v1beta/openai"},
        hosts=r"generativelanguage\.googleapis\.com",
        tracing_name="gcp.gemini",
        dialect=Dialect(
            efforts=levels("low medium high"),
            signature_stand_in=GEMINI_STAND_IN,
            document_part="image_url",
        ),
    ),
    Provider(
        name="openrouter",
        base_url="https://openrouter.ai/api/v1",
        hosts=r"(\w+\.)?openrouter\.ai",
        dialect=Dialect(nests_effort=True),
    ),
    Provider(
        name="deepseek",
        base_url="https://api.deepseek.com",
        other_urls={_MESSAGES: "https://api.deepseek.com/anthropic"},
        hosts=r"api\.deepseek\.com",
        dialect=Dialect(
            efforts=levels("low high max"),
            thinking_off="disabled",
            forces_tools=False,
            forces_tools_when_off=True,
            reads_documents=False,
            calls_last=True,
            reasoning_stand_in="",
        ),
    ),
    Provider(
        name="groq",
        base_url="https://api.groq.com/openai/v1",
        hosts=r"api\.groq\.com",
        dialect=Dialect(efforts=levels("low medium high")),
    ),
    Provider(
        name="mistral",
        base_url="https://api.mistral.ai/v1",
        hosts=r"(api|codestral)\.mistral\.ai",
        tracing_name="mistral_ai",
        dialect=Dialect(
            efforts=levels("off high"),
            asks_for_usage=False,
            alternates=True,
            seed_field="random_seed",
            document_part="document_url",
        ),
    ),
    Provider(
        name="xai",
        base_url="https://api.x.ai/v1",
        hosts=r"([\w-]+\.)?api\.x\.ai",
        tracing_name="x_ai",
        dialect=Dialect(efforts=levels("low medium high"), refused_image_types=("image/gif",)),
    ),
    Provider(
        name="together",
        base_url="https://api.together.xyz/v1",
        hosts=r"api\.together\.(xyz|ai)",
        dialect=Dialect(efforts=levels("low medium high"), thinking_off="flag"),
    ),
    Provider(
        name="cerebras",
        base_url="https://api.cerebras.ai/v1",
        hosts=r"api\.cerebras\.ai",
        dialect=Dialect(efforts=levels("off low medium high")),
    ),
    Provider(
        name="kimi",
        base_url="https://api.moonshot.ai/v1",
        other_urls={_MESSAGES: "https://api.moonshot.ai/anthropic"},
        hosts=r"api\.moonshot\.(ai|cn)|api\.kimi\.com",
        dialect=Dialect(
            efforts=levels("low medium high"),
            thinking_off="disabled",
            reasoning_stand_in=" ",
        ),
    ),
    Provider(
        name="zai",
        base_url="https://api.z.ai/api/paas/v4",
        other_urls={_MESSAGES: "https://api.z.ai/api/anthropic"},
        hosts=r"api\.z\.ai|open\.bigmodel\.cn",
        dialect=Dialect(thinking_off="disabled"),
    ),
    Provider(
        name="vertex",
        protocol=Protocol.GEMINI_GENERATE_CONTENT,
        hosts=r"([\w-]+-)?aiplatform\.(\w+\.rep\.)?googleapis\.com",
        tracing_name="gcp.vertex_ai",
    ),
    Provider(
        name="bedrock",
        protocol=Protocol.BEDROCK_CONVERSE,
        hosts=r"([\w-]+\.)?bedrock-(runtime|mantle)(-fips)?\.[\w-]+\.(vpce\.)?"
        r"(amazonaws\.(com|com\.cn|eu)|api\.aws)",
        tracing_name="aws.bedrock",
    ),
    Provider(
        name="ollama",
        base_url="http://localhost:11434/v1",
        protocol=Protocol.OLLAMA_CHAT,
        hosts=r"ollama\.com",
        needs_token=False,
        dialect=Dialect(
            efforts=levels("off low medium high"),
            thinking_off="effort",
            drops_unknown_calls=True,
            truncates_prompts=True,
            ignored_choices=("none", "named"),
            tool_schemas="inline",
            structured_output="grammar",
            reads_documents=False,
            fetches_images=False,
            refused_image_types=("image/gif",),
            reports_cuts=False,
        ),
    ),
    Provider(
        name="llamacpp",
        base_url="http://localhost:8080/v1",
        needs_token=False,
        dialect=Dialect(
            thinking_off="template",
            ignored_choices=("none", "named"),
            structured_output="grammar",
            reads_documents=False,
            alternates=True,
            reports_cuts=False,
        ),
    ),
    Provider(
        name="vllm",
        base_url="http://localhost:8000/v1",
        needs_token=False,
        dialect=Dialect(structured_output="grammar", alternates=True, reports_cuts=False),
    ),
    Provider(
        name="lmstudio",
        base_url="http://localhost:1234/v1",
        needs_token=False,
        dialect=Dialect(structured_output="grammar", alternates=True, reports_cuts=False),
    ),
)

PROVIDERS = {row.name: row for row in _ROWS}


def provider_at(host: str) -> Provider:
    domain = host.rpartition(".")[0].rpartition(".")[2]
    for row in PROVIDERS.values():
        # Compiling every pattern would take longer than all the rest of the first `connect`.
        if domain and domain in row.hosts and re.fullmatch(row.hosts, host):
            return row
    return PROVIDERS[GENERIC]
