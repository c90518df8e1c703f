"""Get a typed value from a model, without `await`, and watch it arrive.

    python examples/structured_output.py

It takes the MYCO_EXAMPLE_* variables of inference.py. The preview needs `mycomodel[preview]`.
"""

import sys
from dataclasses import dataclass

from inference import make_model

import mycomodel as myco
from mycomodel.preview import JsonPreview


@dataclass
class City:
    """A city, for a travel guide."""

    name: str
    country: str
    sights: list[str]


def main() -> None:
    """Show the unchecked JSON as it grows, then the checked value."""
    model = myco.blocking(make_model())
    stream = model.generate([myco.UserMessage("Describe Lisbon.")], output_schema=City)
    preview = JsonPreview()
    for event in stream:
        preview.push(event)
        if isinstance(event, myco.TextDelta):
            print(f"so far: {preview.output()}", file=sys.stderr)
    city = stream.output().parse(City)  # raises if the reply failed, was cut or does not fit
    print(f"{city.name}, {city.country}: {', '.join(city.sights)}")


if __name__ == "__main__":
    try:
        main()
    except myco.MycoError as error:
        sys.exit(f"error: {type(error).__name__}: {error}")
