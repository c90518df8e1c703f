"""The fake's Chat Completions."""
