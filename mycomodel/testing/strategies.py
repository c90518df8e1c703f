"""Hypothesis strategies for histories and their parts, rich in the values that break programs.

They need the `mycomodel[testing]` extra.
"""

from typing import Any

from mycomodel.content import Content, Document, Image, Text, Thinking
from mycomodel.errors import GenerateError
from mycomodel.history.validation import RESUMABLE
from mycomodel.messages import (
    AssistantMessage,
    Message,
    ToolResult,
    ToolResults,
    ToolUse,
    TurnEndReason,
    UserMessage,
)
from mycomodel.testing.offline import ENDPOINTS, Endpoint, reply_to
from mycomodel.testing.script import Commentary, Turn, WebSearch
from mycomodel.tools import ToolSpec

try:
    from hypothesis import strategies as st
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "histories() and check_transform() need Hypothesis: pip install 'mycomodel[testing]'",
        name="hypothesis",
    ) from error

_PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
_GIF = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
_PDF = "JVBERi0xLjQKJSVFT0YK"
_AWKWARD = ("", " ", "\n\t", "\u00a0\u2028", " padded\n", "naïve 😀", '"\\\0', "data: [DONE]\n\n")
_SURROGATES = ("\ud83d", "cut \ud83d", "\ude00\ud83d")
_TOOL_NAMES = ("search", "read_file", "Run-2", "x" * 64)


def texts(*, surrogates: bool = True) -> st.SearchStrategy[str]:
    """Any text. It is often empty or blank, and may hold lone surrogates."""
    awkward = _AWKWARD + _SURROGATES if surrogates else _AWKWARD
    return st.sampled_from(("Hi", "It rains.")) | st.sampled_from(awkward) | st.text(max_size=12)


def images() -> st.SearchStrategy[Image]:
    """Tiny images in every form of source, one of them with the wrong declared type."""
    typed = (f"data:image/png;base64,{_PNG}", f"data:image/jpeg;base64,{_GIF}")
    return st.sampled_from((_PNG, _GIF, *typed, "https://example.com/a.png")).map(Image)


def documents() -> st.SearchStrategy[Document]:
    """Tiny PDFs, with and without a name."""
    sources = st.sampled_from((_PDF, f"data:application/pdf;base64,{_PDF}"))
    return st.builds(Document, sources, st.sampled_from((None, "report.pdf")))


def contents(*, media: bool = True) -> st.SearchStrategy[list[Content]]:
    """Up to three blocks for a user message or a result. Without `media`, only text."""
    text = texts().map(Text)
    kinds = (text, texts().map(Text), images(), documents()) if media else (text,)
    return st.lists(st.one_of(kinds), max_size=3)


def tool_uses(*, surrogates: bool = True) -> st.SearchStrategy[ToolUse]:
    """Calls, with any JSON object as input."""
    text = texts(surrogates=surrogates)
    numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
    scalars: st.SearchStrategy[Any] = text | numbers | st.booleans() | st.none()
    values = scalars | st.lists(scalars | st.dictionaries(text, scalars, max_size=2), max_size=2)
    inputs = st.dictionaries(text, values, max_size=2)
    return st.builds(ToolUse, st.sampled_from(_TOOL_NAMES), inputs)


def tool_specs() -> st.SearchStrategy[ToolSpec]:
    """Tools, with the names that `tool_uses` calls."""
    properties = st.sampled_from(({}, {"path": {"type": "string"}}))
    schemas = properties.map(lambda each: {"type": "object", "properties": dict(each)})
    return st.builds(ToolSpec, st.sampled_from(_TOOL_NAMES), texts(), schemas)


def tool_results(*, media: bool = True) -> st.SearchStrategy[ToolResult]:
    """Results and errors, which may be empty or hold only an image."""
    return st.builds(ToolResult, contents(media=media), st.booleans())


def user_messages(*, media: bool = True) -> st.SearchStrategy[UserMessage]:
    """User messages, which may be empty."""
    return st.builds(UserMessage, contents(media=media))


def assistant_messages(*, media: bool = True) -> st.SearchStrategy[AssistantMessage]:
    """Turns without replay, as a program would write them, with up to twelve calls."""
    thinking = st.builds(Thinking, texts(), st.booleans())
    blocks = texts().map(Text) | thinking | (images() if media else st.nothing())
    calls = st.lists(tool_uses(), max_size=2) | st.lists(tool_uses(), max_size=12)
    reasons = st.none() | st.sampled_from(TurnEndReason)
    return st.builds(AssistantMessage, st.lists(blocks, max_size=3), calls, reasons)


def turns() -> st.SearchStrategy[Turn]:
    """Replies for a script: thinking, text, calls and searches in any order, some unfinished."""
    text = texts(surrogates=False)
    thinking = st.builds(Thinking, text) | st.just(Thinking("", redacted=True))
    others = st.one_of(text.map(Text), text.map(Commentary), st.just(WebSearch()))
    spoken = st.lists(thinking | others, max_size=4)
    acted = st.lists(st.one_of(thinking, tool_uses(surrogates=False), others), max_size=5)
    return st.one_of(
        st.builds(lambda first, rest: Turn(first, *rest), thinking, acted),
        acted.map(lambda blocks: Turn(*blocks)),
        st.builds(
            lambda blocks, stop: Turn(*blocks, stop=stop), spoken, st.sampled_from(RESUMABLE)
        ),
    )


def histories(
    *, max_turns: int = 6, media: bool = True, replay: bool = True
) -> st.SearchStrategy[list[Message]]:
    """Valid histories, ready to be sent.

    Besides the awkward values above, they have neighbouring messages of one role, tool loops, and
    unfinished turns at the end. With `replay`, some turns come from a fake provider through each
    protocol's real decoder, and so have a real `Replay`.
    """
    users, results = user_messages(media=media), tool_results(media=media)
    written = assistant_messages(media=media)
    generated = st.tuples(st.sampled_from(ENDPOINTS), turns())
    steps = st.lists((written | generated) if replay else written, max_size=max_turns)
    usually = st.sampled_from((1, 1, 1, 0, 2))
    seldom = st.sampled_from((0, 0, 0, 1))

    @st.composite
    def history(draw: st.DrawFn) -> list[Message]:
        messages: list[Message] = [draw(users) for _ in range(draw(usually))]
        for step in draw(steps):
            if not isinstance(step, AssistantMessage):
                messages += [draw(users)] if _waits_for_user(messages) else []
                step = _reply(messages, *step)
            messages.append(step)
            if step.tool_uses:
                messages.append(ToolResults([draw(results) for _ in step.tool_uses]))
            resumes = step.tool_uses or step.turn_end_reason in RESUMABLE
            messages += [draw(users) for _ in range(draw(seldom if resumes else usually))]
        return [*messages, draw(users)] if _waits_for_user(messages) else messages

    return history()


def _reply(messages: list[Message], endpoint: Endpoint, turn: Turn) -> AssistantMessage:
    try:
        return reply_to(messages, endpoint, turn)
    except GenerateError as error:
        if error.message_index is None:
            raise
    return reply_to(messages, ENDPOINTS[0], turn)  # It reads the media that the other cannot.


def _waits_for_user(messages: list[Message]) -> bool:
    if not messages:
        return True
    last = messages[-1]
    return isinstance(last, AssistantMessage) and last.turn_end_reason not in RESUMABLE
