"""The reasoning that each request of a conversation must carry, and that which it must not."""

from collections import defaultdict

import msgspec
from msgspec.structs import replace

import mycomodel as myco
from mycomodel.protocols.converse.tools import STUB
from mycomodel.testing import Commentary, Turn
from tests.fuzz.endpoints import BOUND, CONVERSE, GEMINI


class Ledger:
    """An endpoint is owed all that it gave since the conversation was last changed, and none
    that another gave.
    """

    def __init__(self):
        self.given = defaultdict(list)  # all the reasoning from each origin
        self.owed = defaultdict(list)  # what each endpoint must get back
        self.paused = {}  # what it must get back too, if it is the next to go on from that length
        self.marks = []
        self.forced_changes = {}

    def forgive(self):
        self.owed.clear()
        self.paused.clear()

    def purge(self):
        self.given = defaultdict(list, purged=[x for each in self.given.values() for x in each])

    def marked(self, turn):
        """The turn with a mark in each thought, by which it can be found in later requests."""
        blocks = []
        for block in turn.blocks:
            if isinstance(block, myco.Thinking):
                self.marks.append(f"<thought-{len(self.marks)}>")
                block = replace(block, text=self.marks[-1] + block.text)
            blocks.append(block)
        return Turn(*blocks, stop=turn.stop)

    def check(self, endpoint, messages, request):
        """Returns whether anything was owed."""
        sent = msgspec.json.encode(request.body).decode()
        if endpoint.protocol is CONVERSE and endpoint in BOUND:
            self._allow_for_forced_changes(endpoint, sent)
        owed = self.owed[endpoint]
        if endpoint.protocol is not GEMINI:  # It goes on from a token, without the paused turn.
            owed = owed + self.paused.get((endpoint, len(messages)), [])
        assert [each for each in owed if each not in sent] == [], "reasoning was lost"
        for origin, reasoning in self.given.items():
            if origin != endpoint.origin:
                assert [each for each in reasoning if each in sent] == [], "reasoning leaked"
        return bool(owed)

    def _allow_for_forced_changes(self, endpoint, sent):
        """Bedrock wants a tool once there is a call, and caps the media in a request. Meeting
        either changes what earlier signatures covered.
        """
        changes = STUB.name in sent, sent.count("left out, since a request holds")
        if changes != self.forced_changes.get(endpoint):
            self.owed[endpoint].clear()
        self.forced_changes[endpoint] = changes

    def record(self, endpoint, messages, request, turn, reply):
        """Enter a reply to these messages. The turn is `None` if the reply was abandoned."""
        shown = "".join(b.text for b in reply.content if isinstance(b, myco.Thinking))
        thoughts = [mark for mark in self.marks if mark in shown] if shown else []
        self.given[endpoint.origin] += request.issued + thoughts
        if turn is None:
            return
        due = self.paused.get((endpoint, len(messages)), []) + request.issued
        due += thoughts if endpoint.reads_thoughts else []
        if reply.turn_end_reason is myco.TurnEndReason.PAUSED:
            self.paused[endpoint, len(messages) + 1] = due
        elif endpoint.protocol is GEMINI or ends_in_output(turn):
            self.owed[endpoint] += due


def ends_in_output(turn):
    """Reasoning with nothing after it cannot go back, so a turn that has any is owed nothing."""
    last = turn.blocks[-1] if turn.blocks else None
    said = isinstance(last, myco.Text | Commentary) and last.text.strip()
    return said or isinstance(last, myco.ToolUse)
