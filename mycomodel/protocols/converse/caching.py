"""Cache points, which follow what they mark. A model without a cache answers one with 403."""

from msgspec import UNSET

from mycomodel.protocols.converse.models import family, unsupported
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel_wire import converse as wire


def add_cache_points(request: wire.Request, options: ResolvedOptions) -> None:
    """Mark what every request starts with, and the last two user turns.

    The last writes the cache, and the other stands where the request before wrote it.
    """
    model = family(options)
    if options.cache not in (UNSET, "off", *model.cache_lifetimes):
        raise unsupported(options, f"cache of {options.cache}")
    if options.cache == "off" or not model.cache_lifetimes:
        return
    point = wire.CachePoint(ttl="1h" if options.cache == "1h" else UNSET)
    if request.system:
        request.system.append(wire.SystemBlock(cachePoint=point))
    elif request.toolConfig and model.is_claude:
        request.toolConfig.tools.append(wire.ToolEntry(cachePoint=point))
    messages = request.messages or []
    for place in range(max(len(messages) - 3, 0), len(messages)):
        message = messages[place]
        if isinstance(message, wire.Message) and message.role == "user":
            content = list(message.content)  # A copy, since points are no part of the prefix.
            if end := _markable_end(content, model.is_claude):
                content.insert(end, wire.Block(cachePoint=point))
                messages[place] = wire.Message(role="user", content=content)


def _markable_end(content: list[wire.Content], is_claude: bool) -> int:
    """No point may follow a document. Nova takes one only after text, and not beside results."""
    end = 0
    for place, block in enumerate(content, 1):
        assert isinstance(block, wire.Block)
        if block.toolResult and not is_claude:
            return 0
        if block.text or (is_claude and not block.document):
            end = place
    return end
