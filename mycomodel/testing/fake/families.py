"""What a model id says about the model."""

import re
from typing import NamedTuple

Version = tuple[int, int]

_MINOR = r"(?:[.-](\d)(?!\d))?"  # one digit only, so that a date is not read as a version


class Claude(NamedTuple):
    """A Claude model, such as `("opus", (4, 6))`."""

    line: str
    version: Version

    @property
    def frontier(self) -> bool:
        """Whether it is a Fable or a Mythos, which get new rules before the other lines."""
        return self.line in ("fable", "mythos")

    @property
    def binds_thinking(self) -> bool:
        """Whether its signatures hold only for the history that they were made in."""
        return self.version >= ((5, 1) if self.frontier else (5, 5))


def claude(model: str) -> Claude | None:
    """The Claude model that an id names, if it names one."""
    if found := re.search(rf"claude-([a-z]+)-(\d){_MINOR}", model):
        return Claude(found[1], (int(found[2]), int(found[3] or 0)))
    if found := re.search(rf"claude-(\d){_MINOR}-([a-z]+)", model):
        return Claude(found[3], (int(found[1]), int(found[2] or 0)))
    return None


def version(model: str, stem: str) -> Version:
    """The version after `stem`, as in `version("gpt-5.4", "gpt-")`; `(0, 0)` for other models."""
    found = re.search(rf"{stem}(\d)(?!\d){_MINOR}", model.lower())
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def is_openai_reasoner(model: str) -> bool:
    """Whether it is one of OpenAI's reasoning models."""
    return version(model, "gpt-") >= (5, 0) or re.match(r"o\d", model) is not None


def is_mistral(model: str) -> bool:
    """Whether it is one of Mistral's models, wherever it is hosted."""
    return re.search(r"(mi[sx]|magis|minis|codes|devs|pix)tral", model.lower()) is not None


def is_kimi_k2(model: str) -> bool:
    """Whether it is of the Kimi K2 family, wherever it is hosted."""
    return "kimi-k2" in model.lower()


def is_text_only(server: str, model: str) -> bool:
    """Whether the server refuses a list of content parts for this model."""
    if server == "deepseek":
        return "flash" not in model
    return server == "zai" and model == "glm-5.3"


def always_reasons(model: str) -> bool:
    """Whether the model is known to refuse every way of switching thinking off."""
    if family := claude(model):
        return family.frontier or family.version >= (5, 6 if family.line == "haiku" else 5)
    if (gpt := version(model, "gpt-")) >= (6, 0):
        return "astra" in model or ("sol" in model and gpt >= (6, 1))
    return "gpt-oss" in model
