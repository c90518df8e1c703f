"""Let a model call tools until it has an answer, with a history that outlives the process.

    python examples/tool_loop.py --history shop.json "What do 3 apples and 2 pears cost?"
    python examples/tool_loop.py --history shop.json "And with a melon?"
    python examples/tool_loop.py --history shop.json    # finish a run that was interrupted

Set MYCO_EXAMPLE_BASE_URL and MYCO_EXAMPLE_MODEL, and if need be MYCO_EXAMPLE_API_KEY and
MYCO_EXAMPLE_PROTOCOL.
"""

import argparse
import asyncio
import os
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import assert_never

import mycomodel as myco

MAX_TURNS = 20
MAX_RECOVERIES = 3  # Of each kind, in one turn.
MAX_WAIT_SECONDS = 60
PRICES = {"apple": 40, "pear": 55, "melon": 320}


def price(item: str) -> int:
    """Look up what one item costs, in cents.

    Args:
        item: Its name, in the singular.
    """
    if item not in PRICES:
        raise LookupError(f"the shop has only: {', '.join(PRICES)}")
    return PRICES[item]


def multiply(a: int, b: int) -> int:
    """Multiply two whole numbers."""
    return a * b


TOOLS: dict[str, Callable[..., object]] = {tool.__name__: tool for tool in (price, multiply)}
SPECS = [myco.ToolSpec.from_function(tool) for tool in TOOLS.values()]


def run_tool(call: myco.ToolUse) -> myco.ToolResult:
    """Every call gets a result. What goes wrong is told to the model, which can correct itself."""
    print(f"calling {call.name} with {call.input}", file=sys.stderr)
    if (tool := TOOLS.get(call.name)) is None:
        return myco.ToolResult(f"There is no tool {call.name!r}.", is_error=True)
    try:
        return myco.ToolResult.from_value(tool(**call.parse(tool)))
    except Exception as error:
        return myco.ToolResult(f"{type(error).__name__}: {error}", is_error=True)


async def next_turn(
    model: myco.GenerativeModel, history: list[myco.Message]
) -> myco.GenerateOutput:
    """The model's reply. Mends `history` in place if a failure asks for that."""
    tries: Counter[myco.Recovery] = Counter()
    while True:
        try:
            return await model.generate(history, tools=SPECS).output()
        except myco.GenerateError as error:
            recovery = error.recovery()
            tries[recovery] += 1
            if tries[recovery] > MAX_RECOVERIES:
                raise
            match recovery:
                case myco.Recovery.RETRY:
                    wait = error.retry_after or 0.25 * 2 ** tries[recovery]
                    if not error.retryable or wait > MAX_WAIT_SECONDS:
                        raise
                    await asyncio.sleep(wait)
                case myco.Recovery.OMIT_LAST_MESSAGE:
                    if (smaller := shrunk(history)) == history:
                        raise
                    history[:] = smaller
                case myco.Recovery.REPAIR_HISTORY:
                    history[:] = myco.history.repair(history)
                case myco.Recovery.DROP_REPLAY:
                    history[:] = myco.history.without_replay(history)
                case _:
                    assert_never(recovery)
            print(f"{recovery} after: {error}", file=sys.stderr)


def shrunk(history: list[myco.Message]) -> list[myco.Message]:
    """Forget the older half, or else the last results. The user's question always stays."""
    try:
        return myco.history.trim(history, myco.history.estimate_tokens(history) // 2)
    except myco.RequestTooLargeError:  # The newest messages are the bulk of it.
        ends_on_results = isinstance(history[-1], myco.ToolResults)
        return myco.history.omit_last(history) if ends_on_results else history


def save(history: list[myco.Message], path: Path | None) -> None:
    """Replace the file in one step, so that a crash leaves the old history or the new one."""
    if path:
        draft = path.with_name(path.name + ".tmp")
        with draft.open("wb") as file:
            file.write(myco.history.dumps(history))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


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


async def main(prompt: str | None, path: Path | None) -> None:
    """Go on from the saved history, if there is one, until the model has answered."""
    model = make_model()
    history = myco.history.loads(path.read_bytes()) if path and path.exists() else []
    if prompt or not history:
        history.append(myco.UserMessage(prompt or "What do 3 apples cost?"))
    elif isinstance(history[-1], myco.AssistantMessage) and is_answer(history[-1]):
        sys.exit("error: this conversation has its answer; give a prompt to go on")

    for _ in range(MAX_TURNS):
        output = await next_turn(model, history)
        if output.text:
            print(output.text)
        history.append(output.message)
        # Saved before the tools run: after a crash, `repair` tells the model that the calls were
        # interrupted, and none is run twice behind its back.
        save(history, path)
        if is_answer(output.message):
            return
        if output.tool_uses:  # One result for each call, in the order of the calls.
            history.append(myco.ToolResults(map(run_tool, output.tool_uses)))
            save(history, path)
    sys.exit(f"error: no answer after {MAX_TURNS} turns")


def is_answer(turn: myco.AssistantMessage) -> bool:
    """A turn that was cut or paused is not: generating again continues it."""
    unfinished = (myco.TurnEndReason.MAX_TOKENS, myco.TurnEndReason.PAUSED)
    return not turn.tool_uses and turn.turn_end_reason not in unfinished


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Ask about the prices in a fruit shop.")
    parser.add_argument("prompt", nargs="?")
    parser.add_argument("--history", type=Path, help="the file to resume from and save to")
    arguments = parser.parse_args()
    try:
        asyncio.run(main(arguments.prompt, arguments.history))
    except myco.MycoError as error:
        sys.exit(f"error: {type(error).__name__}: {error}")
