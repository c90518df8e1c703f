"""The codes and phrases by which providers' errors are known. All are in lower case."""

# Strings, not compiled patterns: most programs never fail, and should not pay at import.
OVERFLOW = "|".join(
    [
        r"context_length_exceeded|exceed_context_size_error|too_many_prompt_tokens|\[1261\]",
        r"(prompt|input) (is )?too long",
        r"exceeds (the )?(context window|available context size|maximum context)",
        r"tokens exceed the configured limit",
        r"exceed context limit",
        r"maximum (context|prompt) length",
        r"context length is only",
        r"prompt exceeds max length",
        r"more than max tokens allowed",
        r"(greater|longer) than the (model's )?context length",
        r"tokens when context the overflows",
        r"reduce the length of the messages",
        r"input token count.{0,80}exceeds the maximum",
        r"too large for model with",
        r"exceeded model token limit",
        r"total length of all messages is too long",
        r"context window exceeds limit",
        r"range of input length should be",
        r"`inputs` tokens \+ `max_new_tokens` must be",
    ]
)
TOO_MANY_BYTES = "|".join(
    [
        r"request_too_large|request_json_values_limit_exceeded|document_text_limit_exceeded",
        r"image_(dimensions_|file_)?too_large",
        r"image (dimensions )?exceeds?|too many images",
        r"\.(output|content|text|image_url)': string too long",
    ]
)
# Some servers add the output limit to the count. If it alone is over, no history would fit.
WINDOW = r"(?:context length (?:is only|is|of)|must be <=) (\d{1,12})"
OUTPUT_ASKED = "|".join(
    [
        r"(\d{1,12}) (?:tokens )?(?:in|for) the (?:completion|output)",
        r"(\d{1,12}) (?:output tokens|`max_new_tokens`)",
        r"too large: (\d{1,12})\.",
    ]
)
# From here on, an error quotes the request or the model's output.
ECHO = r"input_value=|['\"]input['\"]:|raw='|at pos \d+:"

RATE_LIMIT = r"rate.?limit|too.many.requests|(tokens|requests) per (min|hour|day)"
OVER_RATE_LIMIT = r"limit:? (\d{1,12}), requested:? (\d{1,12})"
TRY_AGAIN_IN = r"try again in (\d{1,6}(?:\.\d{1,9})?) ?(ms|s)"
QUOTA = "|".join(
    [
        r"insufficient_quota|billing_not_active|billing_error|credit_balance_exhausted",
        r"spend_limit_(exceeded|reached)|usage_limit_(exceeded|reached)",
        r"exceeded_current_quota_error|\[1113\]",
        r"credit balance is too low|reached your specified",
    ]
)
BAD_KEY = r"(incorrect|invalid|wrong).api.key|api.key.(not valid|invalid)|pass a valid api key"
FILTERED = r"\[(content_filter|content_policy_violation|responsibleaipolicyviolation|\w+_policy)\]"
FILTERED += r"|blocked by content filtering|flagged as potentially violating"
REPLAY_REFUSED = "|".join(
    [
        r"invalid `?(signature|data)`? in `?(redacted_)?thinking|invalid `signature`",
        r"bound to a different conversation",
        r"thinking.{0,120}cannot be modified",
        r"invalid_encrypted_content|encrypted content.{0,80}could not be",
        r"required following item|without its required|items are not persisted",
        r"(corrupted|invalid) thought.signature|thought.signature is not valid",
        r"citation index|container_id is required",
    ]
)
# llama.cpp answers 500 to these.
LASTING = r"is not supported|requires --jinja|cannot use both|context size has been exceeded"

# The status that an error inside a stream stands for, by its type or code.
STATUS_OF_CODE = {
    r"rate.?limit|too_many_requests|resource_exhausted|insufficient_quota": 429,
    r"overloaded_error": 529,
    r"overloaded|unavailable|slow_down": 503,
    r"timeout|deadline_exceeded": 504,
    r"authentication|unauthenticated|invalid_api_key": 401,
    r"billing_error": 402,
    r"permission": 403,
    r"not_found": 404,
    r"request_too_large": 413,
    r"server_error|api_error|internal": 500,
    r"invalid|bad.?request": 400,
}

# What to change, where the provider's words show a common slip.
HINTS = {
    WINDOW: "max_output_tokens alone is over the model's window; lower it",
    r"must be verified": "to go without reasoning summaries, pass"
    " extra_body={'reasoning': {'summary': None}}",
    r"(not support|unsupported|unrecognized|unknown).{0,60}(thinking|reasoning|effort)"
    r"|(thinking|reasoning|effort).{0,60}(not support|unsupported|not enabled|not permitted)": (
        "this model may not reason, or not in this way; change or remove the effort and the"
        " thinking mode"
    ),
    r"not a chat model|only supported in v1/|use /?v1/responses": "this model needs another"
    " protocol",
    r"must be passed back|thought_signature|max_completion_tokens|unexpected role"
    r"|extra_forbidden": "if base_url is a gateway, name the server behind it with dialect=",
    r"model.{0,80}(not.found|not exist)|(invalid|unknown).model|^model: ": "check the api_id",
}
