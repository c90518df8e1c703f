"""Ollama, serving SmolLM2."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mycomodel import Protocol

from .cache import Artifact, install
from .downloads import SMOLLM2, conda_package
from .process import HOST, ServerError, free_port, running

MODEL = "smol"
THINKING_MODEL = "smol-think"
PROTOCOLS = (
    Protocol.OLLAMA_CHAT,
    Protocol.ANTHROPIC_MESSAGES,
    Protocol.OPENAI_RESPONSES,
    Protocol.OPENAI_COMPLETIONS,
)

_MODELFILES = {
    MODEL: Path(__file__).with_name("Modelfile").read_text(),
    THINKING_MODEL: Path(__file__).with_name("Modelfile.think").read_text(),
}
_PROGRAM = conda_package("ollama", "ollama 0.24.* cpu*", megabytes=24)


@contextmanager
def serve() -> Iterator[str]:
    """Install what is missing, and serve both models until the block ends. Yields the base URL."""
    install(_PROGRAM, SMOLLM2, _STORE)
    with _running(_STORE.path) as environment:
        yield f"http://{environment['OLLAMA_HOST']}/v1"


@contextmanager
def _running(store: Path) -> Iterator[dict[str, str]]:
    port = free_port()
    env = {
        "OLLAMA_HOST": f"{HOST}:{port}",
        "OLLAMA_MODELS": str(store),
        "OLLAMA_CONTEXT_LENGTH": "2048",
        "OLLAMA_NO_CLOUD": "1",
    }
    command = [str(_PROGRAM.path / "bin/ollama"), "serve"]
    with running(command, port=port, health_path="/api/version", env=env) as environment:
        yield environment


def _create_models(store: Path) -> None:
    with _running(store) as environment, tempfile.TemporaryDirectory() as folder:
        for name, text in _MODELFILES.items():
            modelfile = Path(folder, name)
            modelfile.write_text(text.replace("./smol", f'"{SMOLLM2.path}"'))
            command = [str(_PROGRAM.path / "bin/ollama"), "create", name, "-f", str(modelfile)]
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            if done.returncode:
                raise ServerError(f"Ollama could not create {name}:\n{done.stderr[-2000:]}")


_STORE = Artifact(
    "smollm2-ollama", repr([_PROGRAM.recipe, SMOLLM2.recipe, _MODELFILES]), _create_models
)
