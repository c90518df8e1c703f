"""llama.cpp's server, serving SmolLM2."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mycomodel import Protocol

from .cache import Artifact, install
from .downloads import SMOLLM2, conda_package
from .process import HOST, free_port, running

MODEL = "smol"
PROTOCOLS = (Protocol.ANTHROPIC_MESSAGES, Protocol.OPENAI_RESPONSES, Protocol.OPENAI_COMPLETIONS)

_PROGRAM = conda_package("llama.cpp", "llama.cpp ==9222 cpu*", megabytes=205)


@contextmanager
def serve() -> Iterator[str]:
    """Install what is missing, and serve the model until the block ends. Yields the base URL."""
    install(_PROGRAM, SMOLLM2, _GGUF)
    port = free_port()
    command = [
        str(_PROGRAM.path / "bin/llama-server"),
        *("--model", str(_GGUF.path / "smol.gguf"), "--alias", MODEL),
        *("--chat-template-file", str(Path(__file__).resolve().with_name("tools-think.jinja"))),
        *("--host", HOST, "--port", str(port), "--offline", "--no-ui"),
        *("--ctx-size", "2048", "--reasoning", "off"),
        # One thread, one slot and no sampling give the same answer every time.
        *("--threads", "1", "--parallel", "1", "--temp", "0"),
    ]
    with running(command, port=port, health_path="/health", env={}):
        yield f"http://{HOST}:{port}/v1"


def _convert_model(folder: Path) -> None:
    from . import to_gguf  # late, so that collecting the tests needs neither gguf nor numpy

    to_gguf.convert(SMOLLM2.path, folder / "smol.gguf")


_GGUF = Artifact(
    "smollm2-gguf",
    SMOLLM2.recipe + Path(__file__).with_name("to_gguf.py").read_text(),
    _convert_model,
)
