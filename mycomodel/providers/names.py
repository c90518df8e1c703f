"""What a model's id says: its family, version and line, however a host spells it."""

import re
from typing import NamedTuple

Version = tuple[int, int]

_FAMILY = re.compile(
    r"(?<![a-z])(?:chat)?(claude|gpt-oss|gpt|gemini|grok|glm|kimi|deepseek|qwen|llama|nova"
    r"|(?:mi[sx]|magis|minis|codes|devs|pix|vox)tral|o(?=[1-9]\b))"
)
# A date or a size such as `8b` is no version, nor any part of one.
_VERSION = re.compile(r"(?<![\d.])([1-9])(?:[-._](\d\d?)(?![\db]|-\d\d\b))?(?![\db])")
_ALIAS_WORDS = frozenset({"latest", "preview", "default", "beta", "exp", "v", "k"})
_OPEN_BASES = ("distill", "qwen", "llama", "gemma")
_BEDROCK_GEOS = ("global", "us", "us-gov", "eu", "apac", "au", "ca", "in", "jp")


class ModelName(NamedTuple):
    """`anthropic/claude-opus-5.5` is `("claude", (5, 5), {"opus"})`."""

    family: str = ""
    version: Version | None = None
    line: frozenset[str] = frozenset()

    def since(self, major: int, minor: int = 0) -> bool:
        return self.version is not None and self.version >= (major, minor)

    def before(self, major: int, minor: int = 0) -> bool:
        return self.version is not None and self.version < (major, minor)


def parse_name(api_id: str) -> ModelName:
    name = api_id.lower().removeprefix("ft:").rpartition("/")[2]
    found = _FAMILY.search(name)
    if not found:
        return ModelName()
    family = found[1]
    if family in ("claude", "gpt", "o", "gemini") and any(base in name for base in _OPEN_BASES):
        return ModelName()  # An open model that is named after its teacher.
    # What follows `:` or `@` is a tag, a date or a fine-tune's owner, and `-v1` a revision.
    rest = name[found.end() :].partition(":")[0].partition("@")[0]
    if family != "deepseek":
        rest = rest.removesuffix("-v1").removesuffix("-v2")
    version = None
    # A later number in a Gemini's name, as in `gemini-robotics-er-2`, counts another series.
    if numbers := _VERSION.match(rest, 1) if family == "gemini" else _VERSION.search(rest):
        version = int(numbers[1]), int(numbers[2] or 0)
    if family == "grok" and version == (4, 20):
        version = (4, 2)  # It came before 4.3.
    words = "".join(char if char.isalpha() else " " for char in rest).split()
    return ModelName(family, version, frozenset(words) - _ALIAS_WORDS)


def catalogue_id(provider: str, api_id: str) -> str:
    """The id as the catalogue has it: without what only says where or when the model runs."""
    api_id = api_id.strip().lower()
    if provider == "bedrock":
        api_id = api_id.rpartition("/")[2]  # Most ARNs end in the id.
        geo, _, rest = api_id.partition(".")
        return rest if geo in _BEDROCK_GEOS else api_id
    if provider in ("vertex", "gemini"):
        return api_id.rpartition("models/")[2].partition("@")[0]
    return api_id
