"""A floor on a prompt's tokens, for servers that cut a long prompt short with no error."""

import re
from collections.abc import Iterator

from mycomodel.errors import RequestTooLargeError
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.turns import Conversation, UserTurn

# Tokenizers split at blanks and punctuation, and hardly ever hold a longer run in one token.
_WORD = rb"[0-9A-Za-z\x80-\xff]{1,24}"
# A chat template may leave a little out, and the floor may be off for odd text.
_SHARE_EXPECTED, _TOKENS_EXCUSED = 0.75, 64


def least_input_tokens(conversation: Conversation, options: ResolvedOptions) -> int:
    """The fewest that a server can report if it read the whole prompt.

    Raises `RequestTooLargeError` if the prompt cannot fit the window that the caller gave.
    """
    texts = (options.system_prompt, *_texts(conversation))
    words = sum(len(re.findall(_WORD, text.encode(errors="replace"))) for text in texts)
    window = options.spec.context_window_tokens
    if window and words > window:
        raise RequestTooLargeError(
            f"the prompt has {words:,} tokens or more, and context_window_tokens is {window:,};"
            " this server would drop the rest without an error"
        )
    return max(int(words * _SHARE_EXPECTED) - _TOKENS_EXCUSED, 0)


def _texts(conversation: Conversation) -> Iterator[str]:
    """What every chat template shows: not the tools, the calls or the thinking."""
    for turn in conversation.turns:
        if isinstance(turn, UserTurn):
            for content in (turn.content, *(result.content for result in turn.results)):
                yield from (block for block in content if isinstance(block, str))
        else:
            yield turn.text.rpartition("</think>")[2]
