"""Gemini chunks as parts.

Each chunk has the shape of a whole reply, and none is terminal. So a reply is whole only if the
body ends after a finish reason that no further output followed.
"""

from operator import attrgetter
from typing import Any

from mycomodel.errors import MalformedResponseError
from mycomodel.messages import Piece, TurnEndReason
from mycomodel.parts import ContentKind
from mycomodel.protocols.decoding.reader import Reader, ReplyContext
from mycomodel.protocols.decoding.stop_reasons import COMMON_STOP_REASONS, StopFault, stop_words
from mycomodel.protocols.decoding.usage import counts_in
from mycomodel.protocols.decoding.values import (
    convert_or_fail,
    require_storable,
    unsupported_output,
)
from mycomodel.protocols.failures import classify
from mycomodel.protocols.gemini.calls import Calls
from mycomodel.protocols.gemini.citations import Sources
from mycomodel.protocols.gemini.layout import Hidden, Item, Shown, TextRun, lay_out
from mycomodel.protocols.gemini.logprobs import read_logprobs
from mycomodel.protocols.gemini.unknown import check_unknown_fields
from mycomodel_wire import gemini as wire

STOP_REASONS = (
    COMMON_STOP_REASONS
    | stop_words(TurnEndReason.OTHER, "pause_turn")  # Only a token lets a turn go on.
    | stop_words(TurnEndReason.PAUSED, "continuation")
    | stop_words(StopFault.REFUSED, "language model_armor escalation pup_limited_disabled")
    | stop_words(StopFault.REFUSED, "image_safety image_prohibited_content image_recitation")
    | stop_words(StopFault.REFUSED, "image_other")
    | stop_words(StopFault.REJECTED, "too_many_tool_calls malformed_response no_image")
    | stop_words(StopFault.REJECTED, "missing_thought_signature")
    | stop_words(StopFault.INTERRUPTED, "other")
)

_NO_COUNTS = wire.Usage()
_HOSTED = ("executableCode", "codeExecutionResult", "toolCall", "toolResponse")
_UNSUPPORTED = ("fileData", "audioTranscription", "functionResponse")
_data_besides_text = attrgetter("functionCall", "inlineData", *_HOSTED, *_UNSUPPORTED)


def is_reply(body: dict[str, Any]) -> bool:
    return "candidates" in body or "promptFeedback" in body


class GeminiReader(Reader[wire.Chunk]):
    event_type = wire.Chunk

    def __init__(self, context: ReplyContext) -> None:
        super().__init__(context)
        self._items: list[Item] = []
        self._run: TextRun | None = None  # The last item, if it is text or thought.
        self._calls = Calls(self.builder, self._items)
        self._sources = Sources()
        self._token: str | None = None
        self._last_usage: wire.Usage | None = None
        # The last chunks whose usage had no counts, as on Vertex before the end, and had some.
        self._uncounted = self._counted = b""
        self._has_steady_id = False
        self._lacks_something = False

    def on_event(self, chunk: wire.Chunk) -> None:
        if chunk.error:
            raise classify.in_stream(self.frame[1])
        if chunk.responseId == self.response_id:
            self._has_steady_id = chunk.responseId is not None
        elif chunk.responseId:
            if self._has_steady_id or (self.response_id and self.stops):
                raise MalformedResponseError("a second reply began inside the first")
            self.response_id = chunk.responseId
        self.builder.model = chunk.modelVersion or self.builder.model
        if usage := chunk.usageMetadata:
            if usage == _NO_COUNTS:
                self._uncounted = self.frame[1]
            else:
                self._counted = self.frame[1]
                if usage != self._last_usage:
                    self._on_usage(usage)
        if chunk.promptFeedback:
            self._on_feedback(chunk.promptFeedback)
        self._lacks_something = not chunk.candidates
        for candidate in chunk.candidates or ():
            if not candidate.index:
                self._on_candidate(candidate)
            elif not self._asked_for_several():
                raise MalformedResponseError(
                    "the reply has several candidates, but one was asked for"
                )
        if self._lacks_something:
            check_unknown_fields(self.untyped_event(), self.skip)
        elif self.stops:
            self.require_no_error()

    def on_undecoded(self, event: dict[str, Any]) -> None:
        super().on_undecoded(_with_sound_usage(event))

    def on_whole(self, body: dict[str, Any]) -> None:
        if not is_reply(body):
            raise self.not_a_reply(body)
        self.on_event(convert_or_fail(_with_sound_usage(body), wire.Chunk))
        if not self.stops:
            raise MalformedResponseError("the reply does not say why it ended")

    def _asked_for_several(self) -> bool:
        config = self.options.extra_body.get("generationConfig")
        return isinstance(config, dict) and config.get("candidateCount", 1) != 1

    def _on_usage(self, usage: wire.Usage) -> None:
        self._last_usage = usage
        # Zeros are left out, and counts can fall, so each report replaces all of the one before.
        thoughts = usage.thoughtsTokenCount or 0
        output = (usage.candidatesTokenCount or 0) + thoughts
        input = (usage.promptTokenCount or 0) + (usage.toolUsePromptTokenCount or 0)
        if usage.promptTokenCount is None and usage.totalTokenCount:
            input = usage.totalTokenCount - output
        cached = usage.cachedContentTokenCount or 0
        self.usage.report(input=input, output=output, cached=cached, reasoning=thoughts)

    def _on_feedback(self, feedback: wire.Feedback) -> None:
        if (reason := feedback.blockReason) and not reason.endswith("_UNSPECIFIED"):
            self.stops.append("SAFETY")  # Whatever its reason, a block is a refusal.
            self.refusal_reason = _explained(
                f"the prompt was blocked for {reason}", feedback.blockReasonMessage
            )

    def _on_candidate(self, candidate: wire.Candidate) -> None:
        parts = candidate.content.parts if candidate.content else None
        if not parts:
            self._lacks_something = True
        for part in parts or ():
            if part.text and not any(_data_besides_text(part)):
                self._on_text(part.text, part)
            else:
                self._on_other_part(part)
        if candidate.groundingMetadata or candidate.citationMetadata:
            self._sources.add(candidate)
        if candidate.logprobsResult:
            self.logprobs += read_logprobs(candidate.logprobsResult)
        if candidate.urlContextMetadata:
            self.metadata["url_context"] = candidate.urlContextMetadata
        if candidate.safetyRatings:
            self.metadata["safety_ratings"] = candidate.safetyRatings
        self._token = candidate.continuationToken or self._token
        if (reason := candidate.finishReason) and not reason.endswith("_UNSPECIFIED"):
            self._on_finish(reason, candidate.finishMessage)

    def _on_finish(self, reason: str, message: str | None) -> None:
        match self._items[-1:]:
            case [Hidden({"executableCode": _})] if reason == "STOP":
                return  # 2.5 says so before it runs the code.
        if reason not in self.stops[-1:]:
            self.stops.append(reason)
        meaning = STOP_REASONS.get(reason.lower())
        if meaning is StopFault.REFUSED:
            self.refusal_reason = _explained(reason, message)
        elif isinstance(meaning, StopFault):
            self.refusal_reason = self.refusal_reason or message or ""

    def _on_text(self, text: str, part: wire.ReplyPart) -> None:
        run, is_thought = self._run, part.thought is True
        if run is None or run.is_thought is not is_thought:
            run = self._run = TextRun(self.builder, is_thought)
            self._items.append(run)
        if self.stops and text:
            self.reopen()
        start = run.length
        run.length += len(text)
        self.builder.add(run.block, text)
        if part.thoughtSignature:
            self.builder.count_block()
            run.signed.append((start, run.length, part.thoughtSignature))

    def _on_other_part(self, part: wire.ReplyPart) -> None:
        signature = part.thoughtSignature
        if sum(map(bool, _data_besides_text(part))) > 1:
            raise unsupported_output("a part with several kinds of data")
        if part.text:
            self._on_text(part.text, wire.ReplyPart(thought=part.thought))
        if part.functionCall:
            self._lacks_something |= not part.functionCall.args
            self._calls.add(part.functionCall, signature)
        elif part.inlineData:
            self._on_media(part.inlineData, part)
        elif hosted := {name: data for name in _HOSTED if (data := getattr(part, name))}:
            step = part.toolCall or part.toolResponse
            # The steps by which a model reads a video have no type, and are refused if sent back.
            self._hide(hosted, signature, is_replayed=not step or "toolType" in step)
        elif unsupported := [name for name in _UNSUPPORTED if getattr(part, name)]:
            raise unsupported_output(f"a part with {unsupported[0]}")
        else:
            self._lacks_something |= part.text is None
            # Vertex reports those steps as bare signatures.
            if signature and (part.text is not None or part.thought):
                self._on_text("", part)
            return
        self._run = None
        self.reopen()

    def _on_media(self, blob: wire.ReplyBlob, part: wire.ReplyPart) -> None:
        kind, signature = blob.mimeType or "image/png", part.thoughtSignature
        if not kind.startswith("image/"):
            raise unsupported_output(f"media of the type {kind[:100]}")
        if part.thought:
            draft = {"inlineData": {"mimeType": kind, "data": blob.data}, "thought": True}
            self._hide(draft, signature, is_replayed=bool(signature))
        else:
            block = self.builder.block(ContentKind.IMAGE)
            self.builder.add(block, f"data:{kind};base64,{blob.data}")
            self._items.append(Shown(block, {"signature": signature} if signature else {}))

    def _hide(self, part: dict[str, Any], signature: str | None, *, is_replayed: bool) -> None:
        self.has_hidden_output = True
        self.builder.count_block()
        if is_replayed:
            signed = part | {"thoughtSignature": signature} if signature else part
            self._items.append(Hidden(require_storable(signed)))

    def settle(self) -> None:
        self.terminated = True
        if self._is_paused() and not self._token:
            raise MalformedResponseError("the reply is unfinished, and has no token to continue it")
        self.builder.flush()
        self._sources.cite(self.builder)
        for payload in filter(None, (self._uncounted, self._counted)):
            self.usage.note(self.untyped_event(payload)["usageMetadata"])
        usage = self.usage.raw or {}
        self.metadata["service_tier"] = usage.get("serviceTier") or usage.get("trafficType")
        self.metadata["grounding"] = self._sources.others or None

    def layout(self) -> list[Piece]:
        pieces = lay_out(self._items, self.builder)
        if self._is_paused() and not self.builder.calls:
            pieces.append(Piece("text", state={"continuation": self._token}))
        return pieces

    def is_bound(self, layout: list[Piece]) -> bool:
        """A token continues only the request that it came from. Signatures hold anywhere."""
        return any("continuation" in piece.state for piece in layout)

    def _is_paused(self) -> bool:
        return any(stop.upper() == "CONTINUATION" for stop in self.stops)


def _with_sound_usage(chunk: dict[str, Any]) -> dict[str, Any]:
    return chunk | {"usageMetadata": counts_in(chunk.get("usageMetadata"), wire.Usage)}


def _explained(reason: str, message: str | None) -> str:
    return f"{reason} ({message})" if message else reason
