"""Get a typed value from a model, without `await`, and watch it arrive.

    python examples/structured_output.py

Set MYCO_EXAMPLE_BASE_URL and MYCO_EXAMPLE_MODEL, and if need be MYCO_EXAMPLE_API_KEY and
MYCO_EXAMPLE_PROTOCOL.
"""

import os
import sys
from dataclasses import dataclass

import mycomodel as myco


@dataclass
class City:
    """A city, for a travel guide."""

    name: str
    country: str
    sights: list[str]


def make_model() -> myco.GenerativeModel:
    """A model for the endpoint that the environment describes."""
    if not (os.environ.get("MYCO_EXAMPLE_BASE_URL") and os.environ.get("MYCO_EXAMPLE_MODEL")):
        sys.exit("error: set MYCO_EXAMPLE_BASE_URL and MYCO_EXAMPLE_MODEL")
    return myco.connect(
        "generic",
        os.environ["MYCO_EXAMPLE_MODEL"],
        base_url=os.environ["MYCO_EXAMPLE_BASE_URL"],
        auth_token=os.environ.get("MYCO_EXAMPLE_API_KEY", ""),
        protocol=os.environ.get("MYCO_EXAMPLE_PROTOCOL") or "openai-completions",
        max_output_tokens=512,
    )


def main() -> None:
    """Show the unchecked JSON as it grows, then the checked value."""
    model = myco.blocking(make_model())
    stream = model.generate([myco.UserMessage("Describe Lisbon.")], output_schema=City)
    preview = myco.JsonPreview()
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
