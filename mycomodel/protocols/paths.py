"""Pieces of a URL's path that several protocols need."""

import re
from urllib.parse import quote

from mycomodel._util.json_text import mend_surrogates
from mycomodel.errors import GenerateError


def model_segment(model_id: str, safe: str = "") -> str:
    """A model's id as exactly one segment."""
    if model_id in (".", ".."):  # Servers resolve these, even when they are escaped.
        raise GenerateError(f"{model_id!r} cannot be a model's id")
    return quote(mend_surrogates(model_id), safe)


def vertex_publisher(base: str, publisher: str) -> str:
    """The path to a publisher's models, from a base that may end at the location."""
    return f"{base}/publishers/{publisher}" if re.search(r"/locations/[^/]+$", base) else base
