"""Pin the named packages at their installed versions, and the model tables at their latest."""

import re
import sys
from importlib.metadata import version
from pathlib import Path

from schemas.catalogue.sources import move_pins

if __name__ == "__main__":
    project = Path(__file__).resolve().parents[1] / "pyproject.toml"
    text = project.read_text()
    for name in sys.argv[1:]:
        text = re.sub(rf'"{name}==[^"]+"', f'"{name}=={version(name)}"', text)
    project.write_text(text)
    move_pins()
