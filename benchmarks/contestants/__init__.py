"""Each `with_*` module has a `Client(job, url)`, which does the set-up that users do once."""

from typing import Any, Protocol

from ..traffic import Prompt, Reply, Step


class Client(Protocol):
    """One library, set up for one job."""

    def messages(self, prompt: Prompt) -> list[Any]:
        """The prompt in the library's own types."""

    def prepare(self, prompt: Prompt) -> Any:
        """What `call` takes. This is not timed."""
        return self.messages(prompt)

    async def call(self, request: Any, /) -> Reply:
        """Send a request, read the stream, join the text and parse the tool inputs."""

    async def turn(self, history: list[Any], step: Step) -> Reply:
        """Make a call, and append the reply and the step to the history, as an agent does."""
