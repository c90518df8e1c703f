"""Run thousands of prompts on a Dask cluster. One prompt's failure costs no other its answer.

    pip install 'dask[distributed]'
    python examples/batch_dask.py prompts.txt > answers.jsonl

The file has one prompt a line; without it, 2,000 sums are asked. Each prompt gets one line of
JSON, in the order of completion. Two local workers are started unless --scheduler names a cluster,
which is then sent the model with its key.

Set MYCO_EXAMPLE_BASE_URL and MYCO_EXAMPLE_MODEL, and if need be MYCO_EXAMPLE_API_KEY and
MYCO_EXAMPLE_PROTOCOL.
"""

import argparse
import asyncio
import json
import logging
import os
import sys
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from pathlib import Path

from distributed import Client

import mycomodel as myco

# A Dask task costs more than a request does, so each takes a chunk of prompts. However large the
# cluster, at most TASKS_AT_ONCE * REQUESTS_PER_TASK requests are open.
PROMPTS_PER_TASK = 100
TASKS_AT_ONCE = 2
REQUESTS_PER_TASK = 16

Outcome = myco.GenerateOutput | Exception


def answer_chunk(model: myco.GenerativeModel, prompts: list[str]) -> list[Outcome]:
    """Runs on a worker. The model came by pickle; outputs and errors go back the same way."""
    room = asyncio.Semaphore(REQUESTS_PER_TASK)

    async def answer(prompt: str) -> Outcome:
        async with room:
            try:
                return await model.generate([myco.UserMessage(prompt)]).output()
            except myco.GenerateError as error:
                return error

    async def answer_all() -> list[Outcome]:
        return await asyncio.gather(*map(answer, prompts))

    return asyncio.run(answer_all())


def run_batch(
    cluster: Executor, model: myco.GenerativeModel, prompts: list[str]
) -> Iterator[tuple[int, Outcome]]:
    """Each prompt's index and outcome, as its chunk completes."""
    starts = list(reversed(range(0, len(prompts), PROMPTS_PER_TASK)))
    running: dict[Future[list[Outcome]], range] = {}
    while starts or running:
        while starts and len(running) < TASKS_AT_ONCE:
            start = starts.pop()
            chunk = prompts[start : start + PROMPTS_PER_TASK]
            running[cluster.submit(answer_chunk, model, chunk)] = range(start, start + len(chunk))
        for task in wait(running, return_when=FIRST_COMPLETED).done:
            indexes = running.pop(task)
            try:
                outcomes = task.result()
            except Exception as error:  # Dask gave the task up, as when its workers keep dying.
                outcomes = [error for _ in indexes]
            yield from zip(indexes, outcomes, strict=True)


def connect(scheduler: str | None) -> Client:
    """The named cluster, or else a new one that only this machine can reach."""
    if scheduler:
        return Client(scheduler)  # type: ignore[no-untyped-call]
    return Client(  # type: ignore[no-untyped-call]
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # Its health pages are served even with no dashboard, by default on a fixed port.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


def make_model() -> myco.GenerativeModel:
    """A model for the endpoint that the environment describes."""
    if not (os.environ.get("MYCO_EXAMPLE_BASE_URL") and os.environ.get("MYCO_EXAMPLE_MODEL")):
        sys.exit("error: set MYCO_EXAMPLE_BASE_URL and MYCO_EXAMPLE_MODEL")
    return myco.connect(
        "generic",
        os.environ["MYCO_EXAMPLE_MODEL"],
        base_url=os.environ["MYCO_EXAMPLE_BASE_URL"],
        auth_token=os.environ.get("MYCO_EXAMPLE_API_KEY", ""),
        protocol=os.environ.get("MYCO_EXAMPLE_PROTOCOL") or "openai-completions",
        max_output_tokens=512,
    )


def main(prompts: list[str], scheduler: str | None) -> int:
    """Print each outcome, and a progress bar. Returns the number of failures."""
    model = myco.with_retry(make_model(), myco.RetryPolicy(max_attempts=4))
    failed = 0
    with connect(scheduler) as client:
        cluster: Executor = client.get_executor(pure=False)
        for done, (index, outcome) in enumerate(run_batch(cluster, model, prompts), start=1):
            if isinstance(outcome, Exception):
                failed += 1
                result = {"error": f"{type(outcome).__name__}: {outcome}"}
            else:
                result = {"text": outcome.text, "stop": outcome.turn_end_reason.value}
            print(json.dumps({"index": index, **result}), flush=True)
            if done % PROMPTS_PER_TASK == 0 or done == len(prompts):
                bar = "#" * (30 * done // len(prompts))
                progress = f"\r[{bar:30}] {done}/{len(prompts)}, {failed} failed"
                print(progress, end="", file=sys.stderr, flush=True)
        if not scheduler:
            # The work is done, and a worker logs a traceback if it is closed during a heartbeat.
            client.run(logging.disable)
    print(file=sys.stderr)
    return failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Run many prompts on Dask.")
    parser.add_argument("prompts", nargs="?", type=Path, help="a file with one prompt a line")
    parser.add_argument("--scheduler", help="the address of a running cluster")
    arguments = parser.parse_args()
    lines = [f"What is {n} + {n}?" for n in range(2000)]
    if arguments.prompts:
        lines = arguments.prompts.read_text(encoding="utf-8").split("\n")
    try:
        failures = main([line for line in lines if line.strip()], arguments.scheduler)
    except myco.MycoError as error:
        sys.exit(f"error: {type(error).__name__}: {error}")
    sys.exit(1 if failures else 0)
