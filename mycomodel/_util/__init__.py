"""Helpers that know nothing of messages or protocols."""
