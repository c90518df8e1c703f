import subprocess
import sys

import pytest

import mycomodel as myco
from mycomodel import ContentKind, ContentStart, TextDelta, ToolUseDelta, ToolUseStart, TurnEnd
from mycomodel.testing import ScriptedModel

END = TurnEnd(myco.TurnEndReason.END_TURN)
TEXT = [myco.MessageStart("m", "r"), ContentStart(0, ContentKind.TEXT), TextDelta(0, "Hi")]


def test_lists_become_tuples_and_a_string_one_text():
    assert myco.UserMessage("a") == myco.UserMessage([myco.Text("a")])
    assert myco.ToolResults([myco.ToolResult("a")]).tool_use_results[0].content == (myco.Text("a"),)
    with pytest.raises(AttributeError):
        myco.Text("a").text = "b"


@pytest.mark.parametrize(
    "make",
    [
        lambda: myco.Text(None),
        lambda: myco.Image(b"bytes"),
        lambda: myco.UserMessage(["bare"]),
        lambda: myco.UserMessage(myco.Text("unlisted")),
        lambda: myco.ToolUse("f", "{}"),
        lambda: myco.ToolResult({"a": 1}),
        lambda: myco.ToolResults(["bare"]),
        lambda: myco.AssistantMessage("a", turn_end_reason=1),
        lambda: myco.OpenAIBackendConfig(base_url="http://h", auth_token=None),
    ],
)
def test_a_value_of_the_wrong_kind_is_a_type_error(make):
    with pytest.raises(TypeError, match="must"):
        make()


def test_answer_content_keeps_text_and_images():
    blocks = [myco.Thinking("t"), myco.Text("a"), myco.Document("AAAA"), myco.Image("AAAA")]
    assert myco.answer_content(blocks) == [blocks[1], blocks[3]]


def test_files_are_typed_by_their_content(tmp_path):
    (image := tmp_path / "misnamed.png").write_bytes(b"GIF89a")
    (paper := tmp_path / "paper.pdf").write_bytes(b"%PDF-1")
    assert myco.Image.from_file(image) == myco.Image("data:image/gif;base64,R0lGODlh")
    assert myco.Document.from_file(paper) == myco.Document(
        "data:application/pdf;base64,JVBERi0x", "paper.pdf"
    )
    with pytest.raises(ValueError, match="not a PNG"):
        myco.Image.from_file(paper)
    with pytest.raises(ValueError, match="not a PDF"):
        myco.Document.from_file(image)


def accumulate(parts):
    reply = myco.MessageAccumulator()
    for part in parts:
        reply.push(part)
    return reply.finish()


def test_blocks_and_calls_may_interleave():
    call = [
        ToolUseStart(0, "f"),
        ToolUseDelta(0, '{"a"'),
        TextDelta(0, "!"),
        ToolUseDelta(0, ":1}"),
    ]
    output = accumulate([*TEXT, *call, myco.TokenUsage(1, 2), END])
    assert output.message == myco.AssistantMessage("Hi!", [myco.ToolUse("f", {"a": 1})], END.reason)
    assert (output.model, output.request_id, output.usage) == ("m", "r", myco.TokenUsage(1, 2))


@pytest.mark.parametrize(
    "rest",
    [
        [],
        [TextDelta(1, "a"), END],
        [myco.ThinkingDelta(0, "a"), END],
        [ContentStart(10**9, ContentKind.TEXT), END],
        [END, TextDelta(0, "late")],
        [END, END],
        [ToolUseStart(0, "f"), ToolUseDelta(0, '{"a'), END],
        [ToolUseStart(0, "f"), ToolUseDelta(0, "[]"), END],
        [ToolUseStart(0, "f"), ToolUseDelta(0, '{"a": NaN}'), END],
        [ToolUseStart(0, "f"), TurnEnd(myco.TurnEndReason.MAX_TOKENS)],
    ],
)
def test_a_broken_sequence_never_finishes(rest):
    with pytest.raises(myco.MalformedResponseError) as caught:
        accumulate([*TEXT, *rest])
    assert caught.value.partial_text == "Hi"


async def stream(*events):
    for event in events:
        yield event


async def test_the_ways_of_reading_a_generation_share_one_pass():
    generation = myco.Generation(stream(*TEXT, TextDelta(0, "!"), END))
    assert await anext(generation) == TEXT[0]
    assert await anext(generation.text_deltas()) == "Hi"
    output = await generation.output()
    assert output.text == "Hi!"
    assert await generation.output() is output
    assert [event async for event in generation] == []
    assert (
        await myco.GenerateOutput.from_generation(stream(*TEXT, TextDelta(0, "!"), END)) == output
    )


async def test_a_failure_is_raised_each_time_that_it_is_asked_for():
    error = myco.RateLimitError("slow down")
    generation = myco.Generation(stream(*TEXT, myco.GenerationFailure(error, True, None)))
    for _ in range(2):
        with pytest.raises(myco.RateLimitError):
            await generation.output()


async def test_a_source_with_no_ending_fails():
    with pytest.raises(myco.MalformedResponseError, match="ended before"):
        _ = [text async for text in myco.Generation(stream(*TEXT)).text_deltas()]


def test_importing_and_making_a_model_leave_aiohttp_unloaded():
    script = (
        "import sys, mycomodel; mycomodel.connect('ollama', 'm'); print('aiohttp' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


@pytest.mark.parametrize("package", [myco, myco.history])
def test_every_name_that_is_loaded_late_is_there(package):
    assert all(getattr(package, name) is not None for name in package.__all__)
    assert set(dir(package)) == set(package.__all__)
    with pytest.raises(AttributeError, match="no attribute 'nothing'"):
        _ = package.nothing


MODEL = myco.connect("ollama", "m", base_url="http://127.0.0.1:9/v1")


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda: myco.with_retry(myco.blocking(MODEL)), "outermost"),
        (lambda: myco.with_fallback(MODEL, myco.blocking(MODEL)), "outermost"),
        (lambda: myco.with_fallback([MODEL, MODEL]), "expected a model"),
        (lambda: myco.connect("ollama", "m", tools=[len]), "from_function"),
        (lambda: ScriptedModel().generate([myco.UserMessage("a")], tools=[len]), "from_function"),
        (lambda: myco.connect("ollama", "m", protocol="chat"), "openai-completions"),
        (lambda: myco.connect("ollama", "m", temprature=0), "did you mean 'temperature'"),
        (lambda: myco.history.trim([{"role": "user"}], 10), "from_openai"),
    ],
)
def test_a_slip_is_refused_at_once_with_its_remedy(slip, words):
    with pytest.raises((TypeError, ValueError, myco.HistoryError), match=words):
        slip()
