"""Move the pins of the named packages in `pyproject.toml` to the versions that are installed."""

import re
import sys
from importlib.metadata import version
from pathlib import Path

if __name__ == "__main__":
    project = Path(__file__).resolve().parents[1] / "pyproject.toml"
    text = project.read_text()
    for name in sys.argv[1:]:
        text = re.sub(rf'"{name}==[^"]+"', f'"{name}=={version(name)}"', text)
    project.write_text(text)
