"""Histories from the message lists of the providers' own APIs."""

from mycomodel.history.importing.anthropic import from_anthropic
from mycomodel.history.importing.builder import ImportedHistory
from mycomodel.history.importing.openai import from_openai

__all__ = ["ImportedHistory", "from_anthropic", "from_openai"]
