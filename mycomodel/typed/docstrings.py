"""What a docstring in the Google, NumPy or Sphinx style says about each parameter."""

import re

_HEADING = r"(?:(?:Keyword|Other) )?(?:Arg(?:ument)?s|Param(?:eter)?s)"
_BLANK = r"(?:[ \t]*\n)"

# Each section of parameters, with the pattern of an entry in it.
_STYLES = (
    (
        re.compile(rf"^{_HEADING}:[ \t]*\n((?:{_BLANK}|[ \t]+.*\n)+)", re.M | re.I),
        re.compile(r"(?:[-*] )?`?(?P<names>\w+)`?[ \t]*(?:\(.*?\))?[ \t]*:(?P<text>.*)"),
    ),
    (
        re.compile(rf"^{_HEADING}[ \t]*\n-{{3,}}[ \t]*\n((?:(?!.+\n-{{3,}}).*\n)*)", re.M | re.I),
        re.compile(r"(?P<names>\w+(?:, *\w+)*)[ \t]*(?::.*|$)(?P<text>)"),
    ),
    (
        re.compile(r"^(:(?:param(?:eter)?|arg(?:ument)?|key(?:word)?|type) .*\n(?: +.*\n)*)", re.M),
        re.compile(r":(?!type )\w+ (?:[^:]* )?(?P<names>\w+):(?P<text>.*)"),
    ),
)


def split_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """The text without its parameters, and the description of each. Takes a cleaned docstring."""
    rest = docstring + "\n"
    # Cleaning takes the indent from the entries if their heading is the very first line.
    if re.match(rf"{_HEADING}:\n\S", rest, re.I):
        rest = re.sub(r"\n(?=.)", "\n ", rest)
    described: dict[str, str] = {}
    for section, entry in _STYLES:
        for body in section.findall(rest):
            described |= _entries(body, entry)
        rest = section.sub("", rest)
    return re.sub(r"\n{3,}", "\n\n", rest).strip(), described


def _entries(body: str, entry: re.Pattern[str]) -> dict[str, str]:
    """An entry starts at the margin of the section, and goes on in the lines indented further."""
    lines = [line for line in body.splitlines() if line.strip()]
    margin = min((len(line) - len(line.lstrip()) for line in lines), default=0)
    words: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if line[margin].isspace():
            current += line.split()
        elif start := entry.match(line, margin):
            current = start["text"].split()
            words |= dict.fromkeys(re.findall(r"\w+", start["names"]), current)
        else:
            current = []
    return {name: " ".join(text) for name, text in words.items() if text}
