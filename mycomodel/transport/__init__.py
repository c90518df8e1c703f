"""HTTP, on aiohttp. Nothing outside this package knows that library."""

from mycomodel.transport.exchange import Transport

__all__ = ["Transport"]
