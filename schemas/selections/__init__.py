"""One selection for each protocol."""

from schemas.selections import anthropic, completions, responses

SELECTIONS = (anthropic.SELECTION, responses.SELECTION, completions.SELECTION)
