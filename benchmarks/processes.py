"""The contestants' virtual environment, the server's process and the workers' processes."""

import json
import resource
import subprocess
import sys
import venv
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .jobs import ANTHROPIC, CONVERSE, GEMINI, OLLAMA, ROOT, Job

_VENV = ROOT / ".cache" / "bench-venv"
_PYTHON = str(_VENV / "bin" / "python")
_SDKS = {ANTHROPIC: "anthropic", OLLAMA: "ollama", GEMINI: "google.genai", CONVERSE: "boto3"}
_TIME_IMPORT = (
    "import benchmarks.offline, time; start = time.process_time(); import {}; "
    "print(time.process_time() - start)"
)

Process = subprocess.Popen[str]


def install() -> None:
    """Make the environment, unless it was already made from these pins for this Python."""
    pins = Path(__file__).with_name("requirements.txt")
    stamp, wanted = _VENV / "installed.txt", f"{sys.version}\n{pins.read_text()}"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing the peers in {_VENV}", file=sys.stderr)
        venv.create(_VENV, clear=True, symlinks=True, with_pip=True)
        subprocess.run([_PYTHON, "-m", "pip", "install", "-qr", pins], check=True, stdout=2)
        stamp.write_text(wanted)


def imported_module(job: Job) -> str:
    """What a user of the contestant imports."""
    modules = {"sdk": _SDKS.get(job.protocol, "openai"), "pydantic-ai": "pydantic_ai.direct"}
    return modules.get(job.contestant, job.contestant)


class Processes(ExitStack):
    """Starts the server, and each worker when it is first needed; ends them all on exit."""

    def __init__(self) -> None:
        super().__init__()
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 10_000), most_files))
        self._scratch = self.enter_context(TemporaryDirectory())
        self._workers: dict[str, Process] = {}
        self._ports = _answer(self._start("-m", "benchmarks.server", self._scratch)).split()

    def run(self, job: Job, *, profiled: bool = False) -> Any:
        """Have one job done, and return its result."""
        if job.measure == "import":
            return self.time_import(imported_module(job))
        if job.measure in ("first_token", "memory"):
            return self.begin([job])()[0]
        if job.contestant not in self._workers:
            self._workers[job.contestant] = self._start("-m", "benchmarks.worker", *self._ports)
        worker = self._workers[job.contestant]
        _send(worker, [[job], profiled])
        return _results(worker)[0]

    def time_import(self, module: str) -> float:
        """The cost of importing a module in a new process."""
        return float(_answer(self._start("-c", _TIME_IMPORT.format(module))))

    def begin(self, jobs: list[Job]) -> Callable[[], list[Any]]:
        """Start jobs of one contestant in a new process. The function returned waits for them."""
        # A real start loads the public authorities too. Elsewhere that would only lengthen the
        # run, since boto3 loads them for each connection.
        trusted = "bundle.pem" if jobs[0].measure == "first_token" else "ca.pem"
        worker = self._start("-m", "benchmarks.worker", *self._ports, trusted=trusted)
        _send(worker, [jobs, False])

        def finish() -> list[Any]:
            results = _results(worker)
            worker.kill()
            return results

        return finish

    def _start(self, *arguments: str, trusted: str = "ca.pem") -> Process:
        # The environment is not inherited: no contestant may find a real key, a proxy, or a
        # setting of the allocator.
        variables = {"HOME": self._scratch, "PYTHONPATH": f"{ROOT}:{ROOT / 'generated'}"}
        variables |= dict.fromkeys(("SSL_CERT_FILE", "AWS_CA_BUNDLE"), f"{self._scratch}/{trusted}")
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            [_PYTHON, *arguments], stdin=pipe, stdout=pipe, text=True, env=variables, cwd=ROOT
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process


def _send(process: Process, message: object) -> None:
    print(json.dumps(message), file=process.stdin, flush=True)


def _results(process: Process) -> list[Any]:
    results: list[Any] = json.loads(_answer(process))
    return results


def _answer(process: Process) -> str:
    assert process.stdout
    line: str = process.stdout.readline()
    if not line:
        raise SystemExit("A process of the benchmark failed: see its error above.")
    return line
