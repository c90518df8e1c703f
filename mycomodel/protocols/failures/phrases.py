"""The codes and phrases by which providers' errors are known. All are in lower case.

Errors echo the names of tools, fields and models. So a code counts only where the server gave it
as a code, and every phrase holds a space, which a tool's name cannot.
"""

# Strings, not compiled patterns: most programs never fail, and should not pay at import.

from typing import NamedTuple


class Cause(NamedTuple):
    """Patterns for a whole code, and for a part of the message. One match is enough."""

    codes: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()


OVERFLOW = Cause(
    codes=(
        r"context_length_exceeded|exceed_context_size_error|too_many_prompt_tokens",
        r"model_max_prompt_tokens_exceeded|context_?window_?exceeded\w*",
        r"1261",  # Z.ai.
    ),
    phrases=(
        r"(prompt|input) (is )?too long",
        r"exceeds (the )?(context (window|length)|available context size|maximum context)",
        r"exceeds the maximum allowed input length",
        r"tokens exceed the configured limit",
        r"input tokens exceeded|too many input tokens\. max input tokens",
        r"exceed context limit",
        r"maximum (context|prompt) length",
        r"context length is only",
        r"prompt exceeds max length",
        r"more than max tokens allowed",
        r"(greater|longer) than the (model's )?context length",
        r"tokens when context the overflows",
        r"cannot truncate prompt with n_keep",
        r"reduce the length of the messages",
        r"input token count.{0,80}exceeds the maximum",
        r"prompt token count of.{0,80}exceeds the limit",
        r"too large for model with",
        r"exceeded model token limit",
        r"total length of all messages is too long",
        r"context window (exceeds limit|exceeded)",
        r"range of input length should be",
        r"`inputs` tokens \+ `max_new_tokens` must be",
    ),
)
TOO_MANY_BYTES = Cause(
    codes=(
        r"request_too_large|request_json_values_limit_exceeded|document_text_limit_exceeded",
        r"image_(dimensions_|file_)?too_large",
    ),
    phrases=(
        r"\bimage (dimensions )?exceeds?|too many images",
        r"payload size exceeds the limit|too many total text bytes",
        r"\.(output|content|text|image_url)': string too long",
    ),
)
RATE_LIMIT = Cause(
    codes=(r".*(rate.?limit|too.?many.?requests|throttling).*",),
    phrases=(
        r"\brate limit|(is|are|been|being|temporarily) rate-limited",
        r"too many requests|too many tokens, please wait",
        r"\b(tokens|requests) per (min|hour|day)",
    ),
)
# Gemini says "exceeded your current quota" of a limit for each minute too, so that is no sign.
QUOTA = Cause(
    codes=(
        r"insufficient_(user_)?quota|exceeded_current_quota_error|credit_balance_exhausted",
        r"billing_(not_active|error|hard_limit_reached)",
        r"\w*(spend|usage)_limit_(exceeded|reached)",
        r"servicequotaexceeded(exception)?",
        r"1113|1308|1309|1310",  # Z.ai.
    ),
    phrases=(
        r"credit balance is too low|reached your specified|insufficient balance",
        r"used all available credits|credits are depleted",
        r"quota exceeded.{0,200}\blimit: 0(?![.,]?\d)",
        r"too many tokens per day",
    ),
)
BAD_KEY = Cause(
    codes=(r"(incorrect|invalid|wrong)_api_key|api_key_invalid",),
    phrases=(r"(incorrect|invalid|wrong) api.key|api.key (not valid|invalid)|a valid api key",),
)
# A 403 that another key for the same account would get too.
FEATURE_REFUSED = Cause(
    codes=(r"multimodal_not_enabled",), phrases=(r"did not allow prompt caching",)
)
FILTERED = Cause(
    codes=(
        r"content_filter|\w*policy_?violation(error)?|(?!invalid|\w*denied)\w+_policy",
        r"1301",  # Z.ai.
    ),
    phrases=(r"blocked by content filtering|flagged as potentially violating|input was flagged",),
)
REPLAY_REFUSED = Cause(
    codes=(r"invalid_encrypted_content",),
    phrases=(
        r"invalid `?(signature|data)`? in `?(redacted_)?thinking|invalid `signature`",
        r"bound to a different conversation",
        r"thinking`? block.{0,120}cannot be modified",
        r"encrypted content.{0,80}could not be",
        r"required following item|without its required|items are not persisted",
        r"(corrupted|invalid) thought.signature|thought.signature is not valid",
        r"citation index|container_id is required",
    ),
)
# llama.cpp and Ollama answer 500 to these.
LASTING = Cause(
    phrases=(
        r"is not supported|requires --jinja|cannot use both|context size has been exceeded",
        r"invalid json schema in format",
    )
)
# Bedrock answers 424 to these.
PASSING = Cause(
    codes=(r"modelstreamerror(exception)?",),
    phrases=(r"system encountered an unexpected error during processing",),
)

# From here on, an error quotes the request or the model's output.
ECHO = r"input_value=|['\"](?:input|description)['\"]:|raw='|at pos \d+:"
# A name or a value from the request, which may hold spaces.
QUOTED_NAME = (
    r"\b(?:tool|function|propert(?:y|ie)|parameter|argument|field|key|name|model|value|variant"
    r"|enum|tag|got)s?:? [\[(]?(?:(?:'[^']{0,200}'|\"[^\"]{0,200}\"|`[^`]{0,200}`)(?:, )?)+"
)
# Gateways put the error that they got into their own message, as JSON or as a Python value.
QUOTED_CODE = r"\b(?:code|type|status)\\?['\"]?(?:=|: ?)\\?['\"]?([a-z]\w{2,100})"
EXCEPTION_NAME = r"(?:^|: )(?:\w{1,40}\.)?([A-Z][A-Za-z]{1,60}(?:Error|Exception)):"

# Some servers add the output limit to the count. If it alone is over, no history would fit.
WINDOW = r"(?:context length (?:is only|is|of)|must be <=) (\d{1,12})"
OUTPUT_ASKED = "|".join(
    [
        r"(\d{1,12}) (?:tokens )?(?:in|for) the (?:completion|output)",
        r"(\d{1,12}) (?:output tokens|`max_new_tokens`)",
        r"too large: (\d{1,12})\.",
    ]
)
OVER_RATE_LIMIT = r"limit:? (\d{1,12}), requested:? (\d{1,12})"
TRY_AGAIN_IN = r"(?:try again|retry) in ((?:\d{1,6}(?:\.\d{1,9})? ?(?:ms|[hms])){1,3})"

# The status that an error inside a stream stands for, by its type or code. The first match wins.
STATUS_OF_CODE = {
    r"rate.?limit|too_many_requests|resource_exhausted|insufficient_quota": 429,
    r"throttling|modelnotready": 429,
    r"modeltimeout": 408,
    r"model(stream)?error": 424,
    r"overloaded_error": 529,
    r"overloaded|unavailable|slow_down": 503,
    r"timeout|deadline_exceeded": 504,
    r"authentication|unauthenticated|invalid_api_key": 401,
    r"billing_error": 402,
    r"permission|accessdenied|unrecognizedclient|expiredtoken|invalidsignature": 403,
    r"not_?found|unknownoperation": 404,
    r"request_too_large": 413,
    r"server_error|api_error|internal": 500,
    r"invalid|bad.?request": 400,
}

# What to change, where the provider's words show a common slip. The first match wins.
HINTS = {
    WINDOW: "max_output_tokens alone is over the model's window; lower it",
    r"must be verified": "to go without reasoning summaries, pass"
    " extra_body={'reasoning': {'summary': None}}",
    r"did not allow prompt caching": "pass cache='off'",
    r"(not support|unsupported|unrecognized|unknown).{0,60}(thinking|reasoning(?! models)|effort)"
    r"|(thinking|reasoning|effort).{0,60}(not support|unsupported|not enabled|not permitted)": (
        "this model may not reason, or not in this way; change or remove the effort and the"
        " thinking mode"
    ),
    r"not a chat model|only supported in v1/|use /?v1/responses": "this model needs another"
    " protocol",
    r"must be passed back|thought_signature|max_completion_tokens|unexpected role"
    r"|extra_forbidden": "if base_url is a gateway, name the server behind it with dialect=",
    r"model.{0,80}(not.found|not exist)|(invalid|unknown|not a valid).model|^model: "
    r"|model identifier is invalid|unexpected model name|resourcenotfound|end of its life"
    r"|model_not_available|no endpoints found": "check the api_id",
}
OLLAMA_OVERFLOW = (
    r"input length exceeds (the|maximum) context length|exceeded max context length"
    r"|prompt is longer than the context length"
)
