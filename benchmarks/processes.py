"""The contestants' virtual environment, the server's process and the workers' processes."""

import json
import resource
import subprocess
import sys
import venv
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .jobs import ANTHROPIC, ROOT, Job

_VENV = ROOT / ".cache" / "bench-venv"
_PYTHON = str(_VENV / "bin" / "python")
_IMPORTS = {"floor": "aiohttp, msgspec", "pydantic-ai": "pydantic_ai.direct"}
# By default glibc maps fresh pages for blocks above a size that depends on what the process has
# freed so far. That can double the cost of a socket read, by luck, so all are set to reuse memory.
_KEEP_FREED_MEMORY = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=2000000000"
_TIME_IMPORT = (
    "import benchmarks.offline, time; start = time.process_time(); import {}; "
    "print(time.process_time() - start)"
)


def install() -> None:
    """Make the environment, unless it was already made from these pins for this Python."""
    pins = Path(__file__).with_name("requirements.txt")
    stamp, wanted = _VENV / "installed.txt", f"{sys.version}\n{pins.read_text()}"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing the peers in {_VENV}", file=sys.stderr)
        venv.create(_VENV, clear=True, symlinks=True, with_pip=True)
        subprocess.run([_PYTHON, "-m", "pip", "install", "-qr", pins], check=True, stdout=2)
        stamp.write_text(wanted)


class Processes(ExitStack):
    """Starts the server, and each worker when it is first needed; ends them all on exit."""

    def __init__(self) -> None:
        super().__init__()
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 10_000), most_files))
        self._scratch = self.enter_context(TemporaryDirectory())
        self._ca_file = f"{self._scratch}/ca.pem"
        self._workers: dict[str, subprocess.Popen[str]] = {}
        self._ports = _answer(self._start("-m", "benchmarks.server", self._ca_file)).split()

    def run(self, job: Job, *, profiled: bool = False) -> Any:
        """Have one job done, and return its result."""
        if job.measure == "import":
            sdk = "anthropic" if job.protocol == ANTHROPIC else "openai"
            modules = {**_IMPORTS, "sdk": sdk}.get(job.contestant, job.contestant)
            process = self._start("-c", _TIME_IMPORT.format(modules))
        elif job.measure in ("first_token", "memory"):
            process = self._start("-m", "benchmarks.worker", *self._ports)
            _send(process, [job, False])
        else:
            if job.contestant not in self._workers:
                self._workers[job.contestant] = self._start(
                    *("-m", "benchmarks.worker", *self._ports),
                    SSL_CERT_FILE=self._ca_file,
                    GLIBC_TUNABLES=_KEEP_FREED_MEMORY,
                )
            _send(self._workers[job.contestant], [job, profiled])
            return json.loads(_answer(self._workers[job.contestant]))
        result = json.loads(_answer(process))
        process.kill()
        return result

    def _start(self, *arguments: str, **variables: str) -> subprocess.Popen[str]:
        # The environment is not inherited: no contestant may find a real key or a proxy.
        variables |= {"HOME": self._scratch, "PYTHONPATH": f"{ROOT}:{ROOT / 'generated'}"}
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            [_PYTHON, *arguments], stdin=pipe, stdout=pipe, text=True, env=variables, cwd=ROOT
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process


def _send(process: subprocess.Popen[str], message: object) -> None:
    print(json.dumps(message), file=process.stdin, flush=True)


def _answer(process: subprocess.Popen[str]) -> str:
    assert process.stdout
    line: str = process.stdout.readline()
    if not line:
        raise SystemExit("A process of the benchmark failed: see its error above.")
    return line
