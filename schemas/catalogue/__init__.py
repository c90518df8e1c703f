"""The model catalogue: what each listed model takes, merged from two maintained tables.

The tables are those of pi-ai (Mario Zechner, MIT licence) and litellm (Berri AI, MIT licence).
"""

from schemas.catalogue import sources
from schemas.catalogue.extracts import one_row_a_line
from schemas.catalogue.merging import merge


def render() -> dict[str, str]:
    """The text of each file, by its path in the checkout."""
    pi, litellm = sources.extract_of("pi-ai"), sources.extract_of("litellm")
    files = {
        "schemas/catalogue/tables/pi-ai.json": one_row_a_line(pi),
        "schemas/catalogue/tables/litellm.json": one_row_a_line(litellm),
    }
    for provider, models in merge(pi["models"], litellm["models"]).items():
        files[f"generated/mycomodel_wire/catalogue/{provider}.json"] = one_row_a_line(models)
    return files
