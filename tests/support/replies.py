"""The same reply in each protocol's words. Every piece is a list of events."""

from tests.support import ANTHROPIC, COMPLETIONS, RESPONSES, sse


class Speaker:
    def stream(self, *pieces):
        """The bytes of the opening events and then of these pieces."""
        return sse(*self.opening(), *(event for piece in pieces for event in piece))

    def says(self, *deltas):
        return self.stream(self.text(*deltas), self.end())


class Anthropic(Speaker):
    protocol = ANTHROPIC
    plain, cut, refused = "end_turn", "max_tokens", "refusal"

    def opening(self):
        usage = {"input_tokens": 7, "output_tokens": 1}
        return [{"type": "message_start", "message": {"model": "m", "usage": usage}}]

    def text(self, *deltas, index=0):
        start = self.block({"type": "text", "text": ""}, index)
        return [start, *(self.delta(delta, index) for delta in deltas)]

    def delta(self, text, index=0):
        delta = {"type": "text_delta", "text": text}
        return {"type": "content_block_delta", "index": index, "delta": delta}

    def block(self, block, index):
        return {"type": "content_block_start", "index": index, "content_block": block}

    def call(self, arguments, index=1):
        block = {"type": "tool_use", "id": f"c{index}", "name": "weather", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": arguments}
        more = {"type": "content_block_delta", "index": index, "delta": delta}
        return [self.block(block, index), more, {"type": "content_block_stop", "index": index}]

    def end(self, stop=plain, tokens=3):
        ending = {"delta": {"stop_reason": stop}, "usage": {"output_tokens": tokens}}
        return [{"type": "message_delta", **ending}, {"type": "message_stop"}]

    def error(self, error):
        return [{"type": "error", "error": error}]

    def whole(self, text):
        call = {"type": "tool_use", "id": "c", "name": "weather", "input": {"city": "Oslo"}}
        content = [{"type": "text", "text": text}, call]
        usage = {"input_tokens": 7, "output_tokens": 3}
        return {"type": "message", "content": content, "stop_reason": "tool_use", "usage": usage}


class Responses(Speaker):
    protocol = RESPONSES
    plain, cut, refused = None, "max_output_tokens", "content_filter"

    def opening(self):
        return [{"type": "response.created", "response": {"model": "m", "status": "in_progress"}}]

    def text(self, *deltas, index=0):
        start = self.item({"type": "message", "id": f"m{index}", "content": []}, index)
        return [start, *(self.delta(delta, index) for delta in deltas)]

    def delta(self, text, index=0):
        place = {"item_id": f"m{index}", "output_index": index}
        return {"type": "response.output_text.delta", **place, "delta": text}

    def item(self, item, index, stage="added"):
        return {"type": f"response.output_item.{stage}", "output_index": index, "item": item}

    def call(self, arguments, index=1):
        item = {"type": "function_call", "id": f"f{index}", "call_id": f"c{index}"}
        delta = {"item_id": f"f{index}", "output_index": index, "delta": arguments}
        return [
            self.item({**item, "name": "weather", "arguments": ""}, index),
            {"type": "response.function_call_arguments.delta", **delta},
            {"type": "response.function_call_arguments.done", **delta, "arguments": arguments},
        ]

    def end(self, stop=plain, tokens=3):
        status = "incomplete" if stop else "completed"
        response = {
            "status": status,
            "output": [],
            "incomplete_details": stop and {"reason": stop},
            "usage": {"input_tokens": 7, "output_tokens": tokens},
        }
        return [{"type": f"response.{status}", "response": response}]

    def error(self, error):
        return [{"type": "response.failed", "response": {"status": "failed", "error": error}}]

    def whole(self, text):
        output = [
            {"type": "message", "content": [{"type": "output_text", "text": text}]},
            {"type": "function_call", "name": "weather", "arguments": '{"city":"Oslo"}'},
        ]
        return self.end()[0]["response"] | {"object": "response", "output": output}


class Completions(Speaker):
    protocol = COMPLETIONS
    plain, cut, refused = "stop", "length", "content_filter"

    def opening(self):
        return [self.choice({"role": "assistant", "content": ""})]

    def text(self, *deltas, index=0):
        return [self.delta(delta) for delta in deltas]

    def delta(self, text):
        return self.choice({"content": text})

    def choice(self, delta, **fields):
        return {"model": "m", "choices": [{"index": 0, "delta": delta, **fields}]}

    def call(self, arguments, index=1):
        start = {"index": index, "id": f"c{index}", "function": {"name": "weather"}}
        more = {"index": index, "function": {"arguments": arguments}}
        return [self.choice({"tool_calls": [fragment]}) for fragment in (start, more)]

    def end(self, stop=plain, tokens=3):
        usage = {"prompt_tokens": 7, "completion_tokens": tokens}
        return [self.choice({}, finish_reason=stop), {"choices": [], "usage": usage}, "[DONE]"]

    def error(self, error):
        return [{"error": error}, "[DONE]"]

    def whole(self, text):
        call = {"id": "c", "function": {"name": "weather", "arguments": '{"city":"Oslo"}'}}
        message = {"role": "assistant", "content": text, "tool_calls": [call]}
        return self.end()[1] | {"choices": [{"message": message, "finish_reason": "tool_calls"}]}


CLAUDE, OPENAI, CHAT = SPEAKERS = (Anthropic(), Responses(), Completions())
