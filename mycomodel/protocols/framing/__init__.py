"""Bytes in, payloads out."""
