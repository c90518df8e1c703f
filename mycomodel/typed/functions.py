"""A function as a tool: its parameters are the fields of the input."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple, NewType, get_origin, get_type_hints

import msgspec

from mycomodel._util import json_text
from mycomodel._util.json_schema import Schema
from mycomodel.typed import foreign
from mycomodel.typed.docstrings import split_docstring
from mycomodel.typed.schemas import build_schema, describe_type


class _Parameter(NamedTuple):
    name: str
    hint: Any
    default: Any


def is_function(value: object) -> bool:
    """Types can be called too, `list[int]` among them."""
    return callable(value) and not isinstance(value, type | NewType) and not get_origin(value)


def describe_function(function: Callable[..., object]) -> tuple[str, str, Schema]:
    """The name, description and input schema of a function. Raises `TypeError` if it has none.

    What a `functools.partial` has bound is hidden from the model, which cannot override it.
    """
    if isinstance(function, type):
        return describe_type(function)
    parameters = _parameters_of(function)
    try:
        schema = build_schema(_struct_of(parameters))
    except TypeError:
        _blame_parameter(function, parameters)
        raise
    del schema["title"]
    description, documented = split_docstring(_docstring_of(function))
    for name, hint, default in parameters:
        field = schema["properties"][name]
        if text := _annotated_description(hint) or documented.get(name):
            field["description"] = text
        if default is not inspect.Parameter.empty:
            with suppress(TypeError, ValueError):  # A sentinel, or infinity: it is just optional.
                plain = msgspec.to_builtins(default, str_keys=True, enc_hook=foreign.to_json)
                field["default"] = json_text.decode(json_text.encode_checked(plain))
    return _name_of(function), description, schema


def arguments_type(function: Callable[..., object]) -> type[msgspec.Struct]:
    """A struct of the function's arguments. Those that are left out are `UNSET`."""
    return _struct_of(_parameters_of(function))


def _struct_of(parameters: list[_Parameter]) -> type[msgspec.Struct]:
    fields = []
    for name, hint, default in parameters:
        absent = msgspec.NODEFAULT if default is inspect.Parameter.empty else msgspec.UNSET
        fields.append((name, foreign.for_msgspec(hint), absent))
    return msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)


def _parameters_of(function: Callable[..., object]) -> list[_Parameter]:
    try:
        signature = _signature_of(function)
    except ValueError as error:
        raise TypeError(f"{_name_of(function)} cannot be a tool: {error}") from None
    target, bound = _unwrap(function)
    code = _code_of(target)
    namespace, local_names = getattr(code, "__globals__", {}), _local_names(code)
    parameters = []
    for name, parameter in signature.parameters.items():
        if name in bound:
            continue
        if fault := _fault_of(parameter):
            raise _bad_parameter(function, name, fault)
        # One at a time: the return type and what is bound need not exist at run time.
        holder = SimpleNamespace(__annotations__={name: parameter.annotation})
        try:
            hint = get_type_hints(holder, namespace, local_names, include_extras=True)[name]
        except (NameError, AttributeError, SyntaxError) as error:
            fault = f"has an annotation that cannot be resolved in its module: {error}"
            raise _bad_parameter(function, name, fault) from None
        parameters.append(_Parameter(name, hint, parameter.default))
    return parameters


def _signature_of(function: Callable[..., object]) -> inspect.Signature:
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        # Annotations are evaluated here, and some names may exist only under TYPE_CHECKING.
        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def _local_names(code: Any) -> dict[str, Any]:
    """What a string annotation may name beyond its module, as far as the function shows it."""
    names = {parameter.__name__: parameter for parameter in getattr(code, "__type_params__", ())}
    if inspect.ismethod(code):
        owner = code.__self__ if isinstance(code.__self__, type) else type(code.__self__)
        for base in reversed(owner.__mro__):
            names |= {name: kind for name, kind in vars(base).items() if isinstance(kind, type)}
    cells = getattr(code, "__closure__", None) or ()
    for index, cell in enumerate(cells):
        with suppress(ValueError):  # The variable has no value yet.
            names[code.__code__.co_freevars[index]] = cell.cell_contents
    return names


def _fault_of(parameter: inspect.Parameter) -> str | None:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return "takes any number of arguments; name each one"
    if parameter.kind is parameter.POSITIONAL_ONLY:
        return "is positional-only, and a model gives its arguments by name"
    if parameter.annotation is parameter.empty:
        return "has no annotation"
    if foreign.is_constraint(parameter.default):
        return "has a Field for its default; write Annotated[T, Field(...)]"
    return None


def _blame_parameter(function: Callable[..., object], parameters: list[_Parameter]) -> None:
    for name, hint, _ in parameters:
        try:
            build_schema(hint)
        except TypeError as error:
            raise _bad_parameter(function, name, f"has no JSON Schema: {error}") from error


def _bad_parameter(function: Callable[..., object], name: str, fault: str) -> TypeError:
    return TypeError(f"{_name_of(function)} cannot be a tool: its parameter {name!r} {fault}")


def _annotated_description(hint: Any) -> str | None:
    """From `Meta(description=...)`, pydantic's `Field`, or a bare string."""
    for mark in reversed(getattr(hint, "__metadata__", ())):
        if isinstance(text := getattr(mark, "description", mark), str):
            return text
    return None


def _unwrap(function: Any) -> tuple[Any, set[str]]:
    """What lies under partials and decorators, and the keywords that the partials have bound."""
    bound: set[str] = set()
    while isinstance(function := inspect.unwrap(function), partial):
        bound |= function.keywords.keys()
        function = function.func
    return function, bound


def _code_of(target: Any) -> Any:
    return target if inspect.isroutine(target) else inspect.unwrap(type(target).__call__)


def _name_of(function: Any) -> str:
    target, _ = _unwrap(function)
    name: str = getattr(target, "__name__", type(target).__name__)
    return getattr(function, "__name__", name)


def _docstring_of(function: Any) -> str:
    # From Python 3.14 a partial counts as a routine, and its docstring is that of its class.
    is_routine = inspect.isroutine(function) and not isinstance(function, partial)
    if is_routine and (own := inspect.getdoc(function)):
        return own
    target, _ = _unwrap(function)
    return inspect.cleandoc(_code_of(target).__doc__ or target.__doc__ or "")
