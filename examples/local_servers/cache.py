"""Folders that are built once and kept."""

import fcntl
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def cache_root() -> Path:
    """The folder that holds every artifact."""
    return Path(os.environ.get("MYCO_CACHE") or CHECKOUT / ".cache").expanduser().resolve()


@dataclass(frozen=True)
class Artifact:
    """A folder of the cache that `build` fills. It is built again when `recipe` changes."""

    name: str
    recipe: str
    build: Callable[[Path], None]
    download_megabytes: int = 0

    @property
    def path(self) -> Path:
        """Where it is, once `install` has run."""
        return cache_root() / self.name

    def is_installed(self) -> bool:
        """Whether a build of this recipe, in this place, ran to its end."""
        stamp = self.path / ".installed"
        return stamp.exists() and stamp.read_bytes() == self._stamp()

    def rebuild(self) -> None:
        """Build from nothing. The stamp comes last, so an interrupted build never counts."""
        (self.path / ".installed").unlink(missing_ok=True)
        if self.path.exists():
            shutil.rmtree(self.path)
        self.path.mkdir()
        self.build(self.path)
        (self.path / ".installed").write_bytes(self._stamp())

    def _stamp(self) -> bytes:
        # Installed programs hold their own path, so they do not survive a move.
        return f"{self.path}\n{self.recipe}".encode()


def install(*artifacts: Artifact) -> None:
    """Build the missing artifacts in order, after saying how much that will download."""
    cache_root().mkdir(parents=True, exist_ok=True)
    with (cache_root() / "local-servers.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another run may be building the same folders
        missing = [artifact for artifact in artifacts if not artifact.is_installed()]
        if megabytes := sum(artifact.download_megabytes for artifact in missing):
            say(f"Downloading about {megabytes} MB into {cache_root()}. Later runs reuse it.")
        for number, artifact in enumerate(missing, 1):
            say(f"[{number}/{len(missing)}] Installing {artifact.name}")
            artifact.rebuild()


def say(message: str) -> None:
    """Report progress, apart from the model's answers on standard output."""
    print(message, file=sys.stderr, flush=True)
