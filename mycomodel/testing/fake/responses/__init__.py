"""The fake's OpenAI Responses."""
