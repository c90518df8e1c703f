"""Sending requests: `exchange` drives a decoder, over the aiohttp `client` or any other."""
