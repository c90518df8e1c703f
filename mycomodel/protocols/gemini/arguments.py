"""A call's arguments, put together from the values that Vertex streams one path at a time."""

import re
from typing import Any

from mycomodel._util import json_text
from mycomodel.errors import MalformedResponseError
from mycomodel_wire import gemini as wire

_STEP = r"""\.([^.\[]+)|\[(\d{1,9})\]|\['((?:[^'\\]|\\.)*)'\]|\["((?:[^"\\]|\\.)*)"\]"""


class PartialArguments:
    def __init__(self, given: dict[str, Any]) -> None:
        self._root = given
        self._strings: dict[str, tuple[Any, str | int, list[str]]] = {}
        """By path, where each string goes and its pieces. They are joined once, at the end."""

    def add(self, partial: wire.PartialArg) -> None:
        path, text = partial.jsonPath, partial.stringValue
        if text is not None and path in self._strings:
            self._strings[path][2].append(text)
            return
        value = partial.boolValue if partial.numberValue is None else partial.numberValue
        *way, last = _steps(path)
        holder: Any = self._root
        for step, following in zip(way, [*way, last][1:], strict=True):
            if not _holds(holder, step, path):
                _put(holder, step, [] if isinstance(following, int) else {})
            holder = holder[step]
        if _holds(holder, last, path):
            raise _misplaced(path)
        _put(holder, last, value)
        if text is not None:
            self._strings[path] = (holder, last, [text])

    def whole(self) -> dict[str, Any]:
        for holder, step, pieces in self._strings.values():
            holder[step] = "".join(pieces)
        return self._root


def _steps(path: str) -> list[str | int]:
    """The names and indices of an RFC 9535 path to one value."""
    steps: list[str | int] = []
    at, step = 1, re.compile(_STEP)
    while found := step.match(path, at):
        name, index, single, double = found.groups()
        steps.append(name or (int(index) if index else _unescaped(single or double or "", path)))
        at = found.end()
    if not path.startswith("$") or at < len(path) or not 0 < len(steps) <= json_text.MAX_DEPTH:
        raise _misplaced(path)
    return steps


def _unescaped(name: str, path: str) -> str:
    """A quoted name is a JSON string, except in how it writes quotes."""
    as_json = re.sub(r'\\.|"', lambda m: {"\\'": "'", '"': '\\"'}.get(m[0], m[0]), name)
    try:
        return str(json_text.decode(f'"{as_json}"'))
    except ValueError:
        raise _misplaced(path) from None


def _holds(holder: object, step: str | int, path: str) -> bool:
    """Raises if the step does not fit its holder, or would leave a gap in a list."""
    if isinstance(holder, dict) and isinstance(step, str):
        return step in holder
    if isinstance(holder, list) and isinstance(step, int) and step <= len(holder):
        return step < len(holder)
    raise _misplaced(path)


def _put(holder: Any, step: str | int, value: object) -> None:
    if isinstance(holder, list):
        holder.append(value)
    else:
        holder[step] = value


def _misplaced(path: str) -> MalformedResponseError:
    return MalformedResponseError(f"a call has an argument at an impossible path: {path[:200]}")
