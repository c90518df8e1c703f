"""The price of a reply: the provider's own figure, or else one from `genai-prices`."""

import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

_XAI_TICKS_PER_DOLLAR = 10**10
_CLOSED_MODELS = r"(?i)claude|gemini|grok|gpt-(?!oss)|\bo\d"
# Where `genai-prices` has another name. With none, it goes by the model's name.
_PRICE_LISTS: dict[str | None, str | None] = {
    "generic": None,
    "gemini": "google",
    "vertex": "google",
    "bedrock": "aws",
    "xai": "x-ai",
    "kimi": "moonshotai",
}


def reported_price(raw_usage: dict[str, Any]) -> Decimal | None:
    """The provider's own figure, in dollars."""
    match raw_usage:
        case {"cost_in_usd_ticks": int(ticks)}:
            return Decimal(ticks) / _XAI_TICKS_PER_DOLLAR
        case {"cost": fee, "is_byok": True, "cost_details": {"upstream_inference_cost": upstream}}:
            # With the caller's own key, OpenRouter's figure is only its fee.
            parts = _dollars(fee), _dollars(upstream)
            return None if parts[0] is None or parts[1] is None else parts[0] + parts[1]
        case {"cost": {"total_cost": total}} | {"cost": total} | {"estimated_cost": total}:
            return _dollars(total)
    return None


def _dollars(figure: object) -> Decimal | None:
    try:
        dollars = Decimal(str(figure))
    except InvalidOperation:
        return None
    return dollars if dollars.is_finite() and dollars >= 0 else None


def listed_price(
    provider: str | None,
    answered: str | None,
    requested: str | None,
    tokens: dict[str, int],
    raw_usage: dict[str, Any],
) -> Decimal | None:
    """The price of `tokens`, which are named as in `genai-prices`, on the model that answered."""
    try:
        from genai_prices import Usage, calc_price
    except ImportError as error:
        raise ImportError("cost needs genai-prices: pip install 'mycomodel[cost]'") from error
    counts = Usage(
        **tokens,
        cache_write_1h_tokens=_count(raw_usage, "cache_creation", "ephemeral_1h_input_tokens"),
        web_searches=_count(raw_usage, "server_tool_use", "web_search_requests"),
    )
    # A cloud may answer with a deployment's name or an ARN.
    names = (answered, requested) if provider in ("azure", "bedrock") else (answered or requested,)
    for name in filter(None, names):
        if provider in (None, "generic") and not re.search(_CLOSED_MODELS, name):
            continue  # An open model costs what its host asks, which may be nothing.
        with suppress(LookupError, ValueError):
            price = calc_price(counts, name, provider_id=_PRICE_LISTS.get(provider, provider))
            return price.total_price or None  # A model that is listed with no prices gives 0.
    return None


def _count(raw_usage: dict[str, Any], group: str, name: str) -> int | None:
    counts = raw_usage.get(group)
    count = counts.get(name) if isinstance(counts, dict) else None
    return count if type(count) is int and count > 0 else None
