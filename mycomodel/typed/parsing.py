"""From a model's JSON to checked values."""

import re
from typing import Any, TypeVar

import msgspec

from mycomodel._util import json_text
from mycomodel.errors import ParseError
from mycomodel.typed import foreign
from mycomodel.typed.functions import arguments_type, is_function
from mycomodel.typed.schemas import WRAPPER_KEY, is_wrapped

T = TypeVar("T")

_OPENERS = ("{", "[", "```")
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


def parse_input(tool_name: str, tool_input: dict[str, Any], into: Any) -> Any:
    """The input as a type, or as a function's keyword arguments. Raises `ParseError`."""
    as_arguments = is_function(into)
    try:
        value = _convert(tool_input, arguments_type(into) if as_arguments else into)
    except msgspec.ValidationError as error:
        raise ParseError(
            f"The input for the tool {tool_name!r} is not valid: {error}."
            " Correct it and call the tool again."
        ) from None
    if not as_arguments:
        return value
    given = msgspec.structs.asdict(value).items()
    return {name: argument for name, argument in given if argument is not msgspec.UNSET}


def parse_output(texts: list[str], into: type[T]) -> T:
    """The text blocks of a reply as a type. Raises `ParseError`."""
    value = _json_of(texts)
    if isinstance(value, dict) and value.keys() == {WRAPPER_KEY} and is_wrapped(into):
        value = value[WRAPPER_KEY]
    try:
        parsed: T = _convert(value, into)
    except msgspec.ValidationError as error:
        raise ParseError(f"the reply does not fit the schema: {error}") from None
    return parsed


def _json_of(texts: list[str]) -> Any:
    """Commentary may stand in blocks before the answer, and a code fence around it."""
    if not (whole := "".join(texts).strip()):
        raise ParseError("the reply holds no text")
    last = texts[-1].strip()
    text = last if last.startswith(_OPENERS) and not whole.startswith(_OPENERS) else whole
    fenced = _FENCED.fullmatch(text)
    try:
        value = json_text.decode_checked(fenced[1] if fenced else text)
    except ValueError as error:
        raise ParseError(f"the reply is not JSON ({error}); it starts {text[:60]!r}") from None
    return value


def _convert(value: Any, hint: Any) -> Any:
    """Through JSON text, so that the result shares nothing with a history."""
    try:
        data = json_text.encode_checked(value)
    except ValueError as error:
        raise msgspec.ValidationError(f"it holds {error}") from None
    decoder = msgspec.json.Decoder(foreign.for_msgspec(hint), dec_hook=foreign.from_json)
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            # To JSON Schema 3.0 is an integer, and some models write all numbers so.
            whole = _whole_number_decoder.decode(data)
            return decoder.decode(json_text.encode(whole))
    except NotImplementedError as error:
        raise TypeError(str(error)) from None


def _whole_number(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() and abs(number) < 2**53 else number


_whole_number_decoder = msgspec.json.Decoder(float_hook=_whole_number)
