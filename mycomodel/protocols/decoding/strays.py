"""Payloads that are no JSON object: heartbeats, errors in words, and what is left of an event."""

import re

from mycomodel.errors import MalformedResponseError
from mycomodel.protocols.failures import classify, shapes
from mycomodel.protocols.framing import STRAY

# Possessive, since backtracking over a long stray line would hold up the loop for minutes.
_HEARTBEAT = r"(?i)\W*+(ping|pong|keep.?alive|heartbeat|processing)?\W*+"
_UNKNOWN_FIELD = r"([\w-]++:[^{}\[\]\n]*+(\n|\Z))+"


def is_heartbeat(text: str) -> bool:
    return re.fullmatch(_HEARTBEAT, text) is not None


def check_text(label: str, payload: bytes, value: object, fault: str, is_known_event: bool) -> bool:
    """Raises unless the payload is harmless. Returns whether it was something not understood.

    `value` is the payload as JSON, if it is JSON, and `fault` says why it is no event.
    """
    text = payload.decode(errors="replace").strip()
    if shapes.has_error_word(label) or shapes.holds_error(value) or shapes.is_error_text(payload):
        raise classify.in_stream(text)
    if label == STRAY.decode():
        if re.fullmatch(_UNKNOWN_FIELD, text):
            return True
        if not is_heartbeat(text):
            raise MalformedResponseError(f"the stream holds a broken line: {text[:200]}")
    elif not (label and is_heartbeat(label)):
        is_broken_json = not set(text).isdisjoint('{}[]"')
        if is_known_event or is_broken_json or not is_heartbeat(text):
            raise MalformedResponseError(f"an event is malformed: {fault}")
    return False
