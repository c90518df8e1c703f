"""Send one prompt, stream the answer, then print why it ended and how many tokens it took.

    MYCO_EXAMPLE_BASE_URL=http://localhost:11434/v1 MYCO_EXAMPLE_MODEL=llama3.2 \\
        python examples/inference.py

MYCO_EXAMPLE_API_KEY is the key, if the server wants one. MYCO_EXAMPLE_PROTOCOL is
openai-completions (the default), openai-responses, anthropic-messages, ollama-chat,
gemini-generate-content or bedrock-converse.
"""

import asyncio
import os
import sys

import mycomodel as myco

BACKENDS: dict[myco.Protocol, type[myco.BackendConfig]] = {
    myco.Protocol.ANTHROPIC_MESSAGES: myco.AnthropicBackendConfig,
    myco.Protocol.OPENAI_RESPONSES: myco.OpenAIBackendConfig,
    myco.Protocol.OPENAI_COMPLETIONS: myco.OpenAIBackendConfig,
    myco.Protocol.OLLAMA_CHAT: myco.OllamaBackendConfig,
    myco.Protocol.GEMINI_GENERATE_CONTENT: myco.GeminiBackendConfig,
    myco.Protocol.BEDROCK_CONVERSE: myco.BedrockBackendConfig,
}


def required(name: str, meaning: str) -> str:
    """The value of an environment variable that the example cannot do without."""
    return os.environ.get(name) or sys.exit(f"error: set {name} to {meaning}")


def chosen_protocol() -> myco.Protocol:
    """The protocol that the environment names."""
    name = os.environ.get("MYCO_EXAMPLE_PROTOCOL") or "openai-completions"
    try:
        return myco.Protocol(name)
    except ValueError:
        names = ", ".join(protocol.value for protocol in myco.Protocol)
        sys.exit(f"error: MYCO_EXAMPLE_PROTOCOL is {name!r}; it must be one of {names}")


def make_model() -> myco.GenerativeModel:
    """A model for the endpoint that the environment describes."""
    base_url = required("MYCO_EXAMPLE_BASE_URL", "the server's URL, like http://localhost:11434/v1")
    api_id = required("MYCO_EXAMPLE_MODEL", "the name of a model on that server")
    protocol = chosen_protocol()
    return myco.new(
        myco.GenerativeModelConfig(
            model=myco.ModelSpec(key="example", api_id=api_id, protocol=protocol),
            backend_config=BACKENDS[protocol](
                base_url=base_url,
                auth_token=os.environ.get("MYCO_EXAMPLE_API_KEY", ""),
                max_output_tokens=512,
            ),
            system_prompt="Answer in a few sentences.",
        )
    )


async def main() -> None:
    """Make one attempt, and print the text as it comes."""
    model = make_model()
    history: list[myco.Message] = [myco.UserMessage("Why do programmers write tests?")]

    response = myco.MessageAccumulator()
    async for event in model.generate(history):
        part = event.into_result()  # raises the cause if the event is a failure
        response.push(part)
        if isinstance(part, myco.TextDelta):
            print(part.delta, end="", flush=True)
    output = response.finish()  # until this returns, the text above is provisional
    print(flush=True)
    print(f"stop: {output.turn_end_reason.value}; usage: {output.usage}", file=sys.stderr)


if __name__ == "__main__":
    try:
        asyncio.run(main())
    except myco.MycoError as error:
        sys.exit(f"error: {type(error).__name__}: {error}")
