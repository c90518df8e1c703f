"""Every example, run as a user would run it, against `FakeProvider`."""

import json
import os
import runpy
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import Executor, Future
from pathlib import Path

import pytest

import mycomodel as myco
from mycomodel.testing import Cut, FakeProvider, HttpError, Stall, Turn
from tests.support import ANTHROPIC, COMPLETIONS, PROTOCOLS

EXAMPLES = Path(__file__).parents[2] / "examples"
KEY = "sk-example-key"

PRICE = myco.ToolUse("price", {"item": "apple"})
BUSY = HttpError(503, "Busy", retry_after=0.01)
TOO_LARGE = HttpError(400, "prompt is too long: 250000 tokens > 200000 maximum")
BAD_SIGNATURE = HttpError(400, "Invalid `signature` in `thinking` block")

each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)


def command(name, *arguments):
    return [sys.executable, "-W", "error", EXAMPLES / f"{name}.py", *arguments]


def environment(fake, protocol):
    return os.environ | {
        "MYCO_EXAMPLE_BASE_URL": fake.url,
        "MYCO_EXAMPLE_MODEL": "fake-model",
        "MYCO_EXAMPLE_API_KEY": KEY,
        "MYCO_EXAMPLE_PROTOCOL": protocol.value,
    }


def run(name, script, *arguments, protocol=COMPLETIONS, status=0):
    """The finished process, with the `requests` that it made, none of which broke a rule."""
    with FakeProvider(script, auth_token=KEY) as fake:
        done = subprocess.run(
            command(name, *arguments),
            env=environment(fake, protocol),
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    assert "Warning" not in done.stderr
    assert [request.refusal for request in fake.requests if request.refusal] == []
    done.requests = fake.requests
    return done


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "history.json"


def loaded(path):
    return myco.history.loads(path.read_bytes())


def tool_loop(script, path, *arguments, **settings):
    return run("tool_loop", script, "--history", path, *arguments, **settings)


def test_every_example_has_a_test():
    for example in EXAMPLES.glob("*.py"):
        has_own_file = Path(__file__).with_name(f"test_{example.stem}.py").exists()
        assert has_own_file or any(n.startswith(f"test_{example.stem}_") for n in globals()), (
            example
        )


@each_protocol
def test_inference_prints_the_answer(protocol):
    done = run("inference", ["To sleep well."], protocol=protocol)
    assert done.stdout == "To sleep well.\n"
    assert "end_turn" in done.stderr


@pytest.mark.parametrize("name", ["inference", "structured_output", "tool_loop"])
def test_a_failure_is_one_line(name):
    done = run(name, [HttpError(402, "Pay up")], status=1)
    (line,) = done.stderr.splitlines()
    assert line.startswith("error: QuotaError")
    assert len(done.requests) == 1


@each_protocol
def test_structured_output_previews_and_parses(protocol):
    city = {"name": "Lisbon", "country": "Portugal", "sights": ["Alfama", "Belem"]}
    done = run("structured_output", [json.dumps(city)], protocol=protocol)
    assert done.stdout == "Lisbon, Portugal: Alfama, Belem\n"
    *early, last = done.stderr.splitlines()
    assert last == f"so far: {city}"
    assert any("Lisbon" in line and "Belem" not in line for line in early)
    assert '"sights"' in json.dumps(done.requests[0].body)


def test_structured_output_does_not_take_a_cut_reply():
    cut = Turn('{"name": "Lis', stop=myco.TurnEndReason.MAX_TOKENS)
    done = run("structured_output", [cut], status=1)
    assert done.stdout == ""
    assert "cut by the token limit" in done.stderr


@each_protocol
def test_tool_loop_answers_every_call_in_order(protocol, saved):
    calls = [
        PRICE,
        myco.ToolUse("price", {"item": "durian"}),
        myco.ToolUse("steal", {}),
        myco.ToolUse("multiply", {"a": "three", "b": 40}),
        myco.ToolUse("multiply", {"a": 3, "b": 40}),
    ]
    done = tool_loop([Turn(*calls), "120 cents."], saved, protocol=protocol)
    assert done.stdout == "120 cents.\n"
    _, asked, answered, _ = loaded(saved)
    assert list(asked.tool_uses) == calls
    results = answered.tool_use_results
    assert [result.is_error for result in results] == [False, True, True, True, False]
    for result, words in zip(results, ["40", "only", "no tool", "$.a", "120"], strict=True):
        assert words in result.content[0].text
    assert list(saved.parent.iterdir()) == [saved]


def test_tool_loop_needs_no_arguments():
    assert run("tool_loop", [PRICE, "120 cents."]).stdout == "120 cents.\n"


def test_tool_loop_continues_a_cut_turn(saved):
    done = tool_loop([Turn("They cost", stop=myco.TurnEndReason.MAX_TOKENS), "120."], saved)
    assert done.stdout.split() == ["They", "cost", "120."]


def test_tool_loop_stops_a_model_that_never_answers(saved):
    done = tool_loop(lambda _: PRICE, saved, status=1)
    assert len(done.requests) == 20
    myco.history.validate(loaded(saved))


def test_tool_loop_resumes_on_another_protocol(saved):
    tool_loop([Turn(myco.Thinking("Hm."), PRICE), "40."], saved, "An apple?", protocol=ANTHROPIC)
    before = loaded(saved)
    assert tool_loop([], saved, status=1).requests == []  # There is nothing to finish.
    (request,) = tool_loop(["55."], saved, "A pear?").requests
    assert "An apple?" in json.dumps(request.body)
    assert request.last_text == "A pear?"
    assert loaded(saved)[:-1] == [*before, myco.UserMessage("A pear?")]


def test_tool_loop_resumes_after_it_is_killed(saved):
    with FakeProvider([PRICE, Stall()]) as fake:
        arguments = command("tool_loop", "--history", saved)
        with subprocess.Popen(arguments, env=environment(fake, COMPLETIONS)) as process:
            while len(fake.requests) < 2 and process.poll() is None:
                time.sleep(0.01)
            process.kill()
    done = tool_loop(["120 cents."], saved)
    assert [request.last_text for request in done.requests] == ["40"]
    assert len(loaded(saved)) == 4


def test_tool_loop_leaves_a_damaged_file_alone(saved):
    saved.write_text('{"format": "myco')
    assert "HistoryError" in tool_loop([], saved, "Hi", status=1).stderr
    assert saved.read_text() == '{"format": "myco'


def test_tool_loop_retries_and_runs_no_call_of_a_broken_reply(saved):
    done = tool_loop([Turn(PRICE, Cut()), BUSY, "120 cents."], saved)
    assert [request.body for request in done.requests] == [done.requests[0].body] * 3
    assert "calling" not in done.stderr
    assert len(loaded(saved)) == 2


@pytest.mark.parametrize(
    ("error", "requests"),
    [(BUSY, 4), (BAD_SIGNATURE, 4), (TOO_LARGE, 2), (HttpError(429, retry_after=3600), 1)],
)
def test_tool_loop_gives_up_and_keeps_its_file(error, requests, saved):
    done = tool_loop([PRICE, *[error] * 9], saved, status=1)
    assert len(done.requests) == 1 + requests
    assert loaded(saved)[-1] == myco.ToolResults([myco.ToolResult("40")])


def test_tool_loop_repairs_a_call_that_was_interrupted(saved):
    crashed = [myco.UserMessage("An apple?"), myco.AssistantMessage([], [PRICE])]
    saved.write_bytes(myco.history.dumps(crashed))
    done = tool_loop(["Sorry."], saved)
    assert "interrupted" in done.requests[0].last_text
    assert "calling" not in done.stderr
    assert loaded(saved)[:-1] == myco.history.repair(crashed)


def test_tool_loop_omits_results_that_are_too_large(saved):
    done = tool_loop([PRICE, TOO_LARGE, "Sorry."], saved)
    assert "left out" in done.requests[-1].last_text
    assert loaded(saved)[2].tool_use_results[0].is_error


def test_tool_loop_trims_old_turns_that_are_too_large(saved):
    old = [myco.UserMessage("Long ago. " * 500), myco.AssistantMessage("Yes.")]
    saved.write_bytes(myco.history.dumps(old))
    done = tool_loop([TOO_LARGE, "55."], saved, "A pear?")
    assert ["Long ago" in json.dumps(request.body) for request in done.requests] == [True, False]
    assert done.requests[-1].last_text == "A pear?"


def test_tool_loop_does_not_keep_a_prompt_that_is_too_large(saved):
    tool_loop(["Hello."], saved, "Hi")
    before = saved.read_bytes()
    assert len(tool_loop([TOO_LARGE], saved, "Long. " * 500, status=1).requests) == 1
    assert saved.read_bytes() == before


def test_tool_loop_drops_reasoning_that_is_refused(saved):
    script = [Turn(myco.Thinking("Hm."), PRICE), BAD_SIGNATURE, "40."]
    first, refused, last = tool_loop(script, saved, protocol=ANTHROPIC).requests
    (signature,) = first.issued
    assert signature in json.dumps(refused.body)
    assert signature not in json.dumps(last.body)
    assert loaded(saved)[1].replay is None


def test_batch_dask_answers_thousands_and_keeps_failures_apart():
    pytest.importorskip("distributed")
    asked = Counter()

    def script(request):
        n = int(request.last_text.split()[2])
        asked[n] += 1
        if n % 500 == 7:
            return HttpError(400, f"No to {n}")
        return BUSY if n == 3 or (n % 500 == 9 and asked[n] == 1) else str(n + n)

    done = run("batch_dask", script, status=1)
    lines = sorted(map(json.loads, done.stdout.splitlines()), key=lambda line: line["index"])
    assert [line["index"] for line in lines] == list(range(2000))
    for n, line in enumerate(lines):
        if n == 3 or n % 500 == 7:
            assert ("Busy" if n == 3 else f"No to {n}") in line["error"]
        else:
            assert line["text"] == str(n + n)
    assert {n: k for n, k in asked.items() if k > 1} == {3: 4, 9: 2, 509: 2, 1009: 2, 1509: 2}
    assert "2000/2000, 5 failed" in done.stderr


def test_batch_dask_bounds_its_concurrency(tmp_path):
    pytest.importorskip("distributed")
    prompts = tmp_path / "prompts.txt"
    prompts.write_text("".join(f"Prompt {n}\n\n" for n in range(250)))
    pause, arrivals = 0.2, []

    def script(request):
        arrivals.append(time.monotonic())
        return Turn(Stall(pause), request.last_text)

    done = run("batch_dask", script, prompts)
    texts = {line["index"]: line["text"] for line in map(json.loads, done.stdout.splitlines())}
    assert texts == {n: f"Prompt {n}" for n in range(250)}
    # Requests that arrive within one pause are all open together, however slow the machine is.
    most = max(sum(start <= other < start + pause for other in arrivals) for start in arrivals)
    assert 1 < most <= 32


def test_batch_dask_outlives_a_task_that_is_lost():
    pytest.importorskip("distributed")
    example = runpy.run_path(str(EXAMPLES / "batch_dask.py"))

    class Fragile(Executor):
        def submit(self, function, model, chunk):
            task = Future()
            if "150" in chunk:
                task.set_exception(OSError("the worker died"))
            else:
                task.set_result(chunk)
            return task

    outcomes = dict(example["run_batch"](Fragile(), None, list(map(str, range(250)))))
    lost = [str(outcomes.pop(n)) for n in range(100, 200)]
    assert lost == ["the worker died"] * 100
    assert outcomes == {n: str(n) for n in [*range(100), *range(200, 250)]}
