"""All that touches the network: programs from conda-forge and the model from Hugging Face."""

import asyncio
import os
import re
import tempfile
from functools import partial
from pathlib import Path

from .cache import Artifact

_CHANNEL = "conda-forge"
_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_MODEL_REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"  # the tests know its exact answers
_MODEL_FILES = (
    "config.json",
    "generation_config.json",
    "special_tokens_map.json",
    "tokenizer_config.json",
    "tokenizer.json",
    "model.safetensors",
)

# rattler raises the same classes for a full disk as for a refusal; only the words differ.
_RATTLER_REFUSAL = re.compile(r"HTTP status (client|server) error|error sending request")


class DownloadRefusedError(Exception):
    """A host could not be reached, or answered with an error. No other fault gets this class."""


def conda_package(name: str, spec: str, *, megabytes: int, channel: str = _CHANNEL) -> Artifact:
    """The package that `spec` matches, with all it depends on. Its programs are in `bin/`."""
    return Artifact(name, spec, partial(_install_package, channel, spec), megabytes)


def _install_package(channel: str, spec: str, prefix: Path) -> None:
    import rattler
    from rattler.exceptions import GatewayError, InstallerError

    async def solve_and_install(scratch: Path) -> None:
        records = await rattler.solve(
            [channel],
            [spec],
            gateway=rattler.Gateway(cache_dir=scratch / "index"),
            virtual_packages=rattler.VirtualPackage.detect(cache_dir=scratch / "system"),
        )
        await rattler.install(records, prefix, cache_dir=scratch / "packages")

    try:
        # After Ctrl-C, rattler's threads may still be writing while the folder is removed.
        with tempfile.TemporaryDirectory(dir=prefix, ignore_cleanup_errors=True) as scratch:
            asyncio.run(solve_and_install(Path(scratch)))
    except (GatewayError, InstallerError) as error:
        if _RATTLER_REFUSAL.search(str(error)):
            raise DownloadRefusedError(f"could not download {spec}: {error}") from error
        raise


def _download_model(folder: Path) -> None:
    # The library reads these when it is imported.
    os.environ.setdefault("HF_HUB_DISABLE_UPDATE_CHECK", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HOME", str(folder / ".cache"))
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import LocalEntryNotFoundError
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    try:
        for file in _MODEL_FILES:
            hf_hub_download(_MODEL, file, revision=_MODEL_REVISION, local_dir=folder)
    except (httpx.HTTPError, LocalEntryNotFoundError) as error:
        reason = error.__cause__ or error
        raise DownloadRefusedError(f"could not download {_MODEL}: {reason}") from error


SMOLLM2 = Artifact("smollm2", f"{_MODEL}@{_MODEL_REVISION}", _download_model, 272)
"""A chat model of 135 million parameters, as safetensors."""
