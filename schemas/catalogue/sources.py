"""The pinned packages that hold the tables. They are read as archives: never installed or run.

What we use of each is committed in `tables/`, so a download is needed only when a pin moves or
that file is deleted.
"""

import json
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from hashlib import sha256
from pathlib import Path
from typing import Any

from schemas.catalogue.extracts import from_litellm, from_pi
from schemas.slicing import DriftError

_HERE = Path(__file__).resolve().parent
PINS = _HERE / "pins.json"
TABLES = _HERE / "tables"
CACHE = _HERE.parents[1] / ".cache/catalogue"

_PI_PACKAGE = "@earendil-works/pi-ai"
_PI_TABLE = re.compile(r"package/dist/providers/data/([\w-]+)\.json")
_LITELLM_TABLE = "litellm/model_prices_and_context_window_backup.json"


def extract_of(source: str) -> dict[str, Any]:
    """The facts that we use from a source, at its pinned version."""
    pin = json.loads(PINS.read_text())[source]
    committed = TABLES / f"{source}.json"
    if committed.exists():
        extract: dict[str, Any] = json.loads(committed.read_text())
        if extract["pin"] == pin:
            return extract
    cached = sorted((CACHE / source / pin["version"]).glob("*"))
    files = _read(cached[0] if cached else _download(source, pin["version"]))
    if _digest(files) != pin["sha256"]:
        raise DriftError(f"{source} {pin['version']}: its tables do not have the pinned hash")
    tables = {name: json.loads(data) for name, data in files.items()}
    models = from_pi(tables) if source == "pi-ai" else from_litellm(tables[_LITELLM_TABLE])
    return {"pin": pin, "models": models}


def move_pins() -> None:
    """Pin the latest release of each source."""
    pins = json.loads(PINS.read_text())
    for source, pin in pins.items():
        archive = _download(source, None)
        pin.update(version=archive.parent.name, sha256=_digest(_read(archive)))
    PINS.write_text(json.dumps(pins, indent=1) + "\n")


def _download(source: str, version: str | None) -> Path:
    """Fetch a release, by default the latest, into the cache."""
    if source == "pi-ai":
        command = ["npm", "pack", "--silent", "--ignore-scripts"]
        command.append(f"{_PI_PACKAGE}@{version or 'latest'}")
    else:
        # Wheels only, since pip would run a source package's build.
        command = [sys.executable, "-m", "pip", "download", "-q", "--no-deps"]
        command += ["--only-binary=:all:", f"litellm=={version}" if version else "litellm"]
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        try:
            subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL)
        except (OSError, subprocess.CalledProcessError) as error:
            raise DriftError(f"{source} could not be downloaded: {error}") from None
        (archive,) = Path(folder).iterdir()
        version = version or re.findall(r"-(\d[\w.]*?)(?:-|\.tgz)", archive.name)[0]
        place = CACHE / source / version
        place.mkdir(parents=True, exist_ok=True)
        return archive.replace(place / archive.name)


def _read(archive: Path) -> dict[str, bytes]:
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            return {_LITELLM_TABLE: wheel.read(_LITELLM_TABLE)}
    files = {}
    with tarfile.open(archive) as package:
        for member in package:
            if (name := _PI_TABLE.fullmatch(member.name)) and (file := package.extractfile(member)):
                files[name[1]] = file.read()
    return files


def _digest(files: dict[str, bytes]) -> str:
    """Of the tables and not of the archive, since litellm has a wheel for each platform."""
    return sha256(b"".join(files[name] for name in sorted(files))).hexdigest()
