"""mycomodel through the full loop: `into_result`, `push` and `finish`."""

import mycomodel as myco

from .. import streams, traffic
from ..jobs import ANTHROPIC, Job
from . import Call


def config(job: Job, url: str) -> myco.GenerativeModelConfig:
    """The default settings; models think only where the history is to hold reasoning."""
    prompt = traffic.prompt(job.shape, job.size)
    backend: type[myco.AnthropicBackendConfig | myco.OpenAIBackendConfig]
    if job.protocol == ANTHROPIC:
        backend, thinking = myco.AnthropicBackendConfig, myco.ThinkingMode.ADAPTIVE
    else:
        backend, thinking = myco.OpenAIBackendConfig, myco.ThinkingMode.EFFORT
    return myco.GenerativeModelConfig(
        model=myco.ModelSpec(
            key=traffic.MODEL,
            api_id=traffic.MODEL,
            protocol=myco.Protocol(job.protocol),
            thinking=thinking if job.shape == "replay" else myco.ThinkingMode.NONE,
        ),
        backend_config=backend(
            base_url=f"{url}/v1", auth_token="key", max_output_tokens=traffic.MAX_TOKENS
        ),
        system_prompt=prompt.system,
        tools=[myco.ToolSpec(*tool) for tool in prompt.tools],
    )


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


def full_loop(model: myco.GenerativeModel, history: list[myco.Message]) -> Call:
    """The loop that the README shows."""

    async def call() -> traffic.Reply:
        response = myco.MessageAccumulator()
        async for event in model.generate(history):
            response.push(event.into_result())
        return reply(response.finish())

    return call


def client(job: Job, url: str) -> Call:
    """The history is made once, and translated afresh on each call."""
    settings = config(job, url)
    if job.shape == "replay":
        history = _with_reasoning(myco.Codec(settings), job)
    else:
        history = messages(traffic.prompt(job.shape, job.size))
    return full_loop(myco.new(settings), history)


def _with_reasoning(codec: myco.Codec, job: Job) -> list[myco.Message]:
    """A conversation in which every assistant turn has a replay record that is still good."""
    blocks = [traffic.Block("thinking", ["Think of waves."]), traffic.Block("text", [traffic.MARK])]
    stream = b"".join(streams.events(job.protocol, blocks))
    question = myco.UserMessage(traffic.Prompt().question)
    history: list[myco.Message] = [question]
    while len(history) < job.size:
        # Only Anthropic binds a record to all that came before it, which makes this quadratic.
        request = codec.request(history if job.protocol == ANTHROPIC else [question])
        response = myco.MessageAccumulator()
        for event in request.decoder(200, {}).feed(stream):
            response.push(event.into_result())
        history += (response.finish().message, question)
    return history
