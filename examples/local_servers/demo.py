"""`make demo`: run `examples/inference.py`, on a local Ollama unless an endpoint is set."""

import os
import subprocess
import sys

from . import ollama
from .cache import CHECKOUT, say
from .downloads import DownloadRefusedError
from .process import ServerError


def main() -> int:
    """Run the demo and return its exit status."""
    if os.environ.get("MYCO_EXAMPLE_BASE_URL"):
        return _run_example()
    with ollama.serve() as base_url:
        say(f"Ollama is serving SmolLM2 at {base_url}. It is a tiny model: do not trust its facts.")
        for protocol in ollama.PROTOCOLS:
            say(f"\n--- {protocol.value} ---")
            status = _run_example(
                MYCO_EXAMPLE_BASE_URL=base_url,
                MYCO_EXAMPLE_MODEL=ollama.MODEL,
                MYCO_EXAMPLE_API_KEY="",  # a key in the environment is meant for another server
                MYCO_EXAMPLE_PROTOCOL=protocol.value,
            )
            if status:
                return status
    say("\nOllama has stopped.")
    return 0


def _run_example(**variables: str) -> int:
    command = [sys.executable, str(CHECKOUT / "examples/inference.py")]
    return subprocess.run(command, env=os.environ | variables).returncode


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (DownloadRefusedError, ServerError) as error:
        sys.exit(
            f"error: {error}\n"
            "To use a server of your own, set MYCO_EXAMPLE_BASE_URL and MYCO_EXAMPLE_MODEL."
        )
    except KeyboardInterrupt:
        say("\nInterrupted.")
        # The server has stopped. A normal exit would make an installer's threads panic.
        os._exit(130)
