"""Pure translation between the vocabulary and the wire: no I/O, no asyncio, no aiohttp."""
