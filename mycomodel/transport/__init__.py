"""Sending requests. Only `client` and what it imports know aiohttp."""
