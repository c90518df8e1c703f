"""What the version in a Gemini model's id means for `generateContent`."""

import re
from functools import lru_cache
from typing import NamedTuple

Version = tuple[int, int]

_OF_HELIUM = (4, 0)
_OF_ALIASES = (3, 0)  # The least that a name such as `gemini-flash-latest` stands for.


class GeminiModel(NamedTuple):
    """The defaults are those of a model that is not known to be a Gemini, such as a tuned one."""

    version: Version | None = None
    can_think: bool = True
    thinks_unasked: bool = False
    budgets: range | None = None
    """Set if it thinks on a budget of tokens, and not at a level."""

    def is_before(self, major: int, minor: int = 0) -> bool:
        return self.version is not None and self.version < (major, minor)

    def is_from(self, major: int, minor: int = 0) -> bool:
        return self.version is not None and self.version >= (major, minor)


_PRO = GeminiModel((2, 5), thinks_unasked=True, budgets=range(128, 32_768 + 1))
_FLASH = _PRO._replace(budgets=range(128, 24_576 + 1))
_LITE = GeminiModel((2, 5), budgets=range(512, 24_576 + 1))


@lru_cache(maxsize=256)
def gemini_model(api_id: str) -> GeminiModel:
    name = api_id.lower().rpartition("/")[2]
    if not (version := _version(name)):
        return GeminiModel()
    if version >= (3, 0):
        return GeminiModel(version, thinks_unasked="tts" not in name)
    if version < (2, 5) or re.search("image|tts", name):
        return GeminiModel(version, can_think=False)
    return _PRO if "pro" in name else _LITE if "lite" in name else _FLASH


def _version(name: str) -> Version | None:
    if numbered := re.search(r"gemini-(\d{1,2})(?:\.(\d{1,2}))?(?![\w.])", name):
        return int(numbered[1]), int(numbered[2] or 0)
    if re.fullmatch(r"gemini-(pro|flash|flash-lite)-latest", name):
        return _OF_ALIASES
    return _OF_HELIUM if name.startswith("gemini-helium") else None
