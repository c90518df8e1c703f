"""JSON in and out, with the cases that msgspec refuses or would change without a word."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

MAX_DEPTH = 200
"""The deepest nesting accepted in a tool input, a schema or a provider's own block."""
_STEPS_SHOWN = 8
_CONTAINERS = frozenset({dict, list})
_ALWAYS_PLAIN = frozenset({str, int, bool, type(None)})


def plain_scalar(value: object) -> str | int | float:
    """msgspec encodes no subclass of a scalar, such as NumPy's strings and floats."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    raise TypeError(f"JSON cannot hold a {type(value).__name__}")


_encoder = msgspec.json.Encoder(enc_hook=plain_scalar)
_sorting_encoder = msgspec.json.Encoder(enc_hook=plain_scalar, order="deterministic")
_decoder = msgspec.json.Decoder()


def has_surrogates(text: str) -> bool:
    if not text.isascii():
        try:
            text.encode()  # Several times quicker than a search.
        except UnicodeEncodeError:
            return True
    return False


def mend_surrogates(text: str) -> str:
    """Join the halves of surrogate pairs, and put U+FFFD for each half that stands alone."""
    if not has_surrogates(text):
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def encode(value: object, write: Callable[[Any], bytes] = _encoder.encode) -> bytes:
    """Compact JSON. Providers refuse lone surrogates, so those are mended."""
    try:
        return write(value)
    except UnicodeEncodeError:
        return write(_mended(value))


def encode_lines(values: list[Any]) -> bytes:
    """One line for each value, so that the bytes do not depend on how a list is cut up."""
    return encode(values, _encoder.encode_lines)


def encode_sorted(value: object) -> bytes:
    """The same bytes whatever the order of keys."""
    return encode(value, _sorting_encoder.encode)


def encode_checked(value: object) -> bytes:
    """Like `encode`, but raises `ValueError` for anything that JSON cannot hold."""
    try:
        encoded = _encoder.encode(value)
        if len(encoded) < 2 * MAX_DEPTH and _decoder.decode(encoded) == value:
            return encoded  # Too short to be too deep, and nothing was changed.
    except (TypeError, ValueError, RecursionError, msgspec.MsgspecError):
        pass
    check(value)
    return encode(value)


def snapshot(value: Mapping[str, Any]) -> dict[str, Any]:
    """A checked copy that the caller cannot change. Raises `ValueError`."""
    try:
        copy: dict[str, Any] = decode(encode_checked(dict(value)))
    except ValueError as error:
        raise ValueError(f"JSON cannot hold {error}") from None
    return copy


def decode(data: bytes | str) -> Any:
    """Parse JSON that may hold lone surrogates or bad UTF-8. Raises `ValueError`."""
    try:
        try:
            return _decoder.decode(data)
        except (msgspec.DecodeError, UnicodeError):
            import json  # Seldom needed, and a twentieth of the cost of importing the library.

            return json.loads(data if isinstance(data, str) else data.decode(errors="replace"))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def decode_checked(text: str) -> Any:
    """Like `decode`, but also raises for what `check` refuses: NaN, infinity and depth."""
    try:
        value = _decoder.decode(text)
        if len(text) < 2 * MAX_DEPTH or not _is_too_deep(value):
            return value  # msgspec refuses the other faults.
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        pass
    value = decode(text)
    check(value)
    return value


def are_equal(first: str, second: str) -> bool:
    """Whether both texts are JSON, and of the same value."""
    try:
        return encode_sorted(decode(first)) == encode_sorted(decode(second))
    except (ValueError, RecursionError):
        return False


def check(value: object, arrays: tuple[type, ...] = (list, tuple)) -> None:
    """Raise `ValueError`, naming the place, unless the value is plain JSON."""
    if fault := _find_fault(value, arrays, MAX_DEPTH):
        what, *path = fault
        place = "".join(f"[{step!r}]" for step in reversed(path[-_STEPS_SHOWN:]))
        raise ValueError(f"{what} at {place}" if place else what)


def _is_too_deep(parsed: Any) -> bool:
    level = [parsed] if type(parsed) in _CONTAINERS else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for node in level
            for child in (node.values() if type(node) is dict else node)
            if type(child) in _CONTAINERS
        ]
        if not level:
            return False
    return True


def _find_fault(value: Any, arrays: tuple[type, ...], room: int) -> list[Any] | None:
    """What is wrong, then the path to it from the inside out."""
    if isinstance(value, dict):
        for key in value:
            if not isinstance(key, str):
                return ["a key that is not a string"]
        children: Any = value.items()
    elif isinstance(value, arrays):
        children = enumerate(value)  # type: ignore[arg-type]
    elif isinstance(value, float):
        if math.isfinite(value):
            return None
        name = "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        return [f"the non-finite number {name}"]
    elif value is None or isinstance(value, str | int):
        return None
    else:
        return [f"a value of type {type(value).__name__}"]
    if not room:
        return [f"nesting deeper than {MAX_DEPTH} levels"]
    for step, child in children:
        if type(child) not in _ALWAYS_PLAIN and (fault := _find_fault(child, arrays, room - 1)):
            fault.append(step)
            return fault
    return None


def _mended(value: Any) -> Any:
    if isinstance(value, str):
        return mend_surrogates(value)
    if isinstance(value, list | tuple):
        return [_mended(item) for item in value]
    if isinstance(value, dict):
        return {_mended(key): _mended(item) for key, item in value.items()}
    if isinstance(value, msgspec.Struct):
        return _mended(
            msgspec.to_builtins(value, builtin_types=[msgspec.Raw], enc_hook=plain_scalar)
        )
    return value
