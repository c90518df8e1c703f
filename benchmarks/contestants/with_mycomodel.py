"""mycomodel through the full loop: `into_result`, `push` and `finish`."""

from functools import cache
from typing import Any

import mycomodel as myco

from .. import contestants, traffic
from ..jobs import ANTHROPIC, COMPLETIONS, CONVERSE, GEMINI, OLLAMA, RESPONSES, Job

_BACKENDS: dict[str, type[myco.BackendConfig]] = {
    ANTHROPIC: myco.AnthropicBackendConfig,
    RESPONSES: myco.OpenAIBackendConfig,
    COMPLETIONS: myco.OpenAIBackendConfig,
    OLLAMA: myco.OllamaBackendConfig,
    GEMINI: myco.GeminiBackendConfig,
    CONVERSE: myco.BedrockBackendConfig,
}


class Client(contestants.Client):
    """On Converse it signs each request, as the peers do."""

    def __init__(self, job: Job, url: str) -> None:
        self.job = job
        self.config = _config(job, url)
        self.model: myco.GenerativeModel = myco.new(self.config)

    def messages(self, prompt: traffic.Prompt) -> list[myco.Message]:
        if self.job.shape == "replay":
            return myco.history.loads(_stored_with_reasoning(self))
        return messages(prompt)

    async def call(self, history: Any) -> traffic.Reply:
        return reply(await self._generate(history))

    async def turn(self, history: list[myco.Message], step: traffic.Step) -> traffic.Reply:
        output = await self._generate(history)
        history += (output.message, myco.ToolResults([myco.ToolResult(step.result)]))
        if step.screenshot:
            history.append(myco.UserMessage([myco.Image.from_bytes(step.screenshot)]))
        return reply(output)

    async def _generate(self, history: list[myco.Message]) -> myco.GenerateOutput:
        response = myco.MessageAccumulator()
        async for event in self.model.generate(history):
            response.push(event.into_result())
        return response.finish()


def messages(prompt: traffic.Prompt) -> list[myco.Message]:
    """The prompt as a history."""
    history: list[myco.Message] = []
    for r in prompt.rounds:
        history += (
            myco.UserMessage(r.question),
            myco.AssistantMessage(r.remark, [myco.ToolUse(r.tool, r.arguments)]),
            myco.ToolResults([myco.ToolResult(r.result)]),
            myco.AssistantMessage(r.answer),
        )
    images = [myco.Image(image) for image in prompt.images]
    return [*history, myco.UserMessage([myco.Text(prompt.question), *images])]


def reply(output: myco.GenerateOutput) -> traffic.Reply:
    """An output in the form that is checked."""
    return output.text, [call.input for call in output.tool_uses]


def _config(job: Job, url: str) -> myco.GenerativeModelConfig:
    """The default settings; models think only where the history is to hold reasoning."""
    thinking, effort = myco.ThinkingMode.NONE, None
    if job.shape in ("replay", "agent"):
        modes = {ANTHROPIC: myco.ThinkingMode.ADAPTIVE}
        thinking, effort = modes.get(job.protocol, myco.ThinkingMode.EFFORT), myco.Effort.MEDIUM
    is_signed = job.protocol == CONVERSE or job.feature == "sigv4"
    credential: Any = {"auth": _aws_auth()} if is_signed else {"auth_token": "key"}
    name = traffic.MODELS[job.protocol]
    return myco.GenerativeModelConfig(
        model=myco.ModelSpec(name, name, myco.Protocol(job.protocol), thinking),
        backend_config=_BACKENDS[job.protocol](
            base_url=f"{url}/v1", effort=effort, max_output_tokens=traffic.MAX_TOKENS, **credential
        ),
        system_prompt=traffic.SYSTEM,
        tools=[myco.ToolSpec(*tool) for tool in traffic.tools(job.shape)],
    )


def _aws_auth() -> "myco.AwsAuth":
    import botocore.session  # type: ignore[import-untyped]

    session = botocore.session.Session()
    session.set_credentials(*traffic.AWS_CREDENTIALS.values())
    return myco.AwsAuth(session).with_region(traffic.AWS_REGION)


@cache
def _stored_with_reasoning(client: Client) -> Any:
    """A conversation in which every assistant turn has a replay record that is still good."""
    from .. import streams

    codec, protocol = myco.Codec(client.config), client.job.protocol
    blocks = [traffic.Block("thinking", ["Think of waves."]), traffic.Block("text", [traffic.MARK])]
    stream = b"".join(streams.events(protocol, blocks))
    headers = {"content-type": streams.content_type(protocol)}
    question = myco.UserMessage(traffic.Prompt().question)
    history: list[myco.Message] = [question]
    while len(history) < client.job.size:
        # Only Claude binds a record to all that came before it, which makes this quadratic.
        request = codec.request(history if protocol in (ANTHROPIC, CONVERSE) else [question])
        decoder, response = request.decoder(200, headers), myco.MessageAccumulator()
        for event in (*decoder.feed(stream), *decoder.end()):
            response.push(event.into_result())
        history += (response.finish().message, question)
    return myco.history.dumps(history)
