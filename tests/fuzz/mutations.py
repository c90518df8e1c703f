"""Ways of spoiling a valid reply.

All choices go through `pick(options)`, so that either fuzzer can make them.
"""

import copy
import json

from tests.fuzz.seeds import ERROR, SEEDS


def places(value):
    """Every container and key inside a JSON value."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


_ALL = [[*seeds.streams, *seeds.documents, seeds.failing] for seeds in SEEDS]
_KEYS = sorted({key for _, key in places(_ALL) if isinstance(key, str)})
_ODD = [
    *(None, True, False, 0, -1, 16, 10**9, 2**64, 1.5, float("nan"), float("inf")),
    *("", " ", "null", "{", "{}", "[DONE]", "é\0", "x" * 200, "data:,", "http://", "a b/c"),
    *("\ud83c", "\udf44", "a\ud83c", '{"a": "\\ud83c"}', '{"a": 1e999}', '{"\ud83c": 1}'),
    *("length", "max_tokens", "pause_turn", "refusal", "error", "failed", "incomplete"),
    *("STOP", "CONTINUATION", "SAFETY", "server_tool_use", "$", "$.a[9]", "$['", "image/", "AA"),
    *([], [None], [[]], [{}], ["\ud83c"], {}, {"type": 1}, {"type": []}, {"\ud83c": 1}, ERROR),
    json.loads("[" * 195 + "]" * 195),
    json.loads("[" * 210 + "]" * 210),
]


def _mutate(values, pick):
    if not values:
        return
    # An event first, so that moving whole events is as likely as changing their fields.
    at = pick(range(len(values)))
    container, key = pick([(values, at), *places(values[at])][:200])
    match pick(["odd", "odd", "odd", "borrow", "add", "drop", "move", "repeat"]):
        case "odd":
            container[key] = copy.deepcopy(pick(_ODD))
        case "borrow":
            other, other_key = pick([*places(values)])
            container[key] = copy.deepcopy(other[other_key])
        case "add" if isinstance(container, dict):
            container[pick(_KEYS)] = copy.deepcopy(pick(_ODD))
        case "add" | "drop":
            del container[key]
        case "move":
            values.insert(pick(range(len(values))), values.pop(at))
        case "repeat":
            values.insert(pick(range(len(values))), copy.deepcopy(values[at]))


def spoiled(seeds, pick):
    """The body of a stream, a whole reply or an error, after a few changes."""
    is_stream = pick([True, True, False])
    if is_stream:
        originals = [*seeds.streams, seeds.failing]
    else:
        originals = [[document] for document in (*seeds.documents, {"error": ERROR})]
    values = json.loads(json.dumps(originals[pick([0, 1, 1, 1, 2])]))
    for _ in range(pick([1, 1, 2, 3, 6])):
        _mutate(values, pick)
    body = seeds.write(values) if is_stream else "".join(map(json.dumps, values)).encode()
    return body[: pick(range(len(body) + 1))] if pick(range(10)) == 9 else body
