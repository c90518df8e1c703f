"""A good stream that is damaged as servers and proxies do gives the whole reply or a failure.

Left out is damage that no client could see:

- a delta that is dropped whole, or whose text is changed, while the rest stays well formed;
- on Chat, a lost finish reason with `[DONE]` still after it, which Ollama sends for good replies;
- an event that is replaced by one with no sign of an error or of output, such as an empty `data:`.
"""

import json
import re
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mycomodel as myco
from mycomodel.testing import Turn
from mycomodel.testing.fake.engine import Engine
from mycomodel.testing.fake.servers import SERVERS
from mycomodel.testing.script import Player
from tests.support import ASK, COMPLETIONS, PROTOCOLS, codec, decode, outcome

TURNS = [
    Turn("Do not go there."),
    Turn("The dose is 1", stop=myco.TurnEndReason.MAX_TOKENS),
    Turn(myco.Thinking("Let me see."), "It is 10 mg."),
    Turn("Looking now.", myco.ToolUse("delete", {"path": "a/b"}), myco.ToolUse("clock", {})),
    Turn(myco.Thinking("Hm."), myco.ToolUse("delete", {"path": "a", "dry_run": True})),
]
WORDS = st.sampled_from(["upstream died", "Capacity exceeded", "Internal Server Error", "boom"])
CODES = st.sampled_from([500, 502, "503", 1008, -1])
DETAIL = WORDS | st.fixed_dictionaries({"message": WORDS}, optional={"code": CODES})
ERRORS = st.one_of(
    st.dictionaries(st.sampled_from(["error", "err", "exception", "Error"]), DETAIL, min_size=1),
    st.fixed_dictionaries({"errors": st.lists(DETAIL, min_size=1, max_size=2)}),
    st.fixed_dictionaries({"type": st.sampled_from(["error", "stream_error", "response.error"])}),
    st.fixed_dictionaries({"object": st.just("error"), "message": WORDS}),
    st.dictionaries(st.sampled_from(["code", "status", "statusCode"]), CODES, min_size=1),
    st.dictionaries(st.sampled_from(["msg", "message", "detail"]), WORDS, min_size=1),
    st.fixed_dictionaries({"success": st.just(False)}),
    st.fixed_dictionaries({"base_resp": st.fixed_dictionaries({"status_code": st.just(1008)})}),
    st.fixed_dictionaries({"choices": st.just([]), "code": CODES, "msg": WORDS}),
)
FORMS = st.sampled_from(
    [
        lambda error: f"data: {json.dumps(error)}",
        lambda error: f"event: problem\ndata: {json.dumps(error)}",
        lambda error: f"data: {json.dumps([error])}",
        lambda error: json.dumps(error),
        lambda error: json.dumps(error, indent=2),
        lambda _: "upstream connect reset before headers",
        lambda _: "<html><body>502 Bad Gateway</body></html>",
        lambda _: "event: error",
    ]
)


def good_events(protocol, turn):
    request = codec(protocol).request(ASK)
    engine = Engine(Player([turn]), SERVERS["generic"])
    answer = engine.answer("", urlsplit(request.url).path, request.headers(), request.body)
    return b"".join(answer.pieces).decode().split("\n\n")[:-1]


def broken(event, draw):
    at = draw(st.integers(event.index("data: ") + 7, len(event) - 1))
    head = event.replace("data: ", draw(st.sampled_from(["dta: ", "", "data ", "data: data: "])))
    return draw(st.sampled_from([event[:at], "data", f"{event[:at]}\n{event[at:]}", head]))


def renamed(event, draw):
    """Its SSE name, one of its tags, or a field that leads to its output."""
    names = [*re.finditer(r'(?<="type":")[\w.]+|(?<=event: )[\w.]+', event)]
    names += re.finditer(r'(?<=")(choices|delta|content|tool_calls)(?=":)', event)
    if not names:
        return "event: chunk\n" + event
    end = draw(st.sampled_from(names)).end()
    return f"{event[:end]}_v2{event[end:]}"


def moved(event, draw):
    return event.replace('"choices":[{"index":0', f'"choices":[{{"index":{draw(st.integers(1, 3))}')


def replaced(_, draw):
    return draw(FORMS)(draw(ERRORS))


def essence(output):
    thought = "".join(b.text for b in output.content if isinstance(b, myco.Thinking))
    return thought, output.text, output.tool_uses, output.turn_end_reason


def check(protocol, good, damaged):
    whole, result = (
        outcome(decode(codec(protocol), "".join(f"{each}\n\n" for each in events).encode()))
        for events in (good, damaged)
    )
    assert isinstance(result, myco.GenerateError) or essence(result) == essence(whole)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("damage", [broken, renamed, moved, replaced])
@settings(max_examples=2 * settings().max_examples)
@given(st.sampled_from(TURNS), st.data())
def test_one_damaged_event(protocol, damage, turn, data):
    good = good_events(protocol, turn)
    at = data.draw(st.integers(0, len(good) - 1))
    check(protocol, good, [*good[:at], damage(good[at], data.draw), *good[at + 1 :]])


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("turn", TURNS, ids=range(len(TURNS)))
def test_the_closing_events_go(protocol, turn):
    good = good_events(protocol, turn)
    for kept in range(len(good)):
        check(protocol, good, good[:kept])
        if protocol is not COMPLETIONS:
            check(protocol, good, [*good[:kept], "data: [DONE]"])
            check(protocol, good, [*good[:kept], good[-1]])
