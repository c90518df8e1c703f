"""From Python types and functions to JSON Schema, and from a model's JSON back to values."""

from mycomodel.typed.functions import describe_function
from mycomodel.typed.parsing import parse_input, parse_output
from mycomodel.typed.schemas import describe_type, schema_of

__all__ = ["describe_function", "describe_type", "parse_input", "parse_output", "schema_of"]
