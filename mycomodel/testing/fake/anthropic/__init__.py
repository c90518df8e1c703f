"""The fake's Anthropic Messages."""
