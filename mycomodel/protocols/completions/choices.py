"""Whether the choices of a stream that asked for one can be read as one reply.

Some servers count their chunks in a choice's `index`, and some put calls in further choices.
Real alternatives must not be joined.
"""

from itertools import pairwise

from mycomodel.errors import MalformedResponseError


class ChoiceLog:
    def __init__(self) -> None:
        self.current = 0
        self.finished: set[int] = set()
        self._visits = [(0, 0)]  # Each change of choice, with the number of text deltas before it.

    def move_to(self, index: int, text_deltas: int) -> None:
        self.current = index
        self._visits.append((index, text_deltas))

    def require_one_answer(self, text_deltas: int) -> None:
        if len(self._visits) == 1:
            return
        spans = pairwise([*self._visits, (0, text_deltas)])
        written = [(index, end - start) for (index, start), (_, end) in spans]
        if len({index for index, deltas in written if deltas}) < 2:
            return
        counts_chunks = all(a < b and deltas <= 1 for (a, deltas), (b, _) in pairwise(written))
        if not counts_chunks or written[-1][1] > 1 or len(self.finished) > 1:
            raise MalformedResponseError(
                "the reply has text in several choices, but one was asked for"
            )
