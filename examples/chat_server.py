"""A chat backend that streams events to a browser, and keeps what was said when the browser leaves.

    pip install fastapi uvicorn uvloop
    MYCO_EXAMPLE_BASE_URL=http://localhost:11434/v1 MYCO_EXAMPLE_MODEL=llama3.2 \\
        uvicorn --app-dir examples chat_server:app
    curl -N localhost:8000/chats/first --json '{"text": "Hello."}'

MYCO_EXAMPLE_API_KEY and MYCO_EXAMPLE_PROTOCOL are optional. Chats are kept in memory, in the form
that a `jsonb` column takes.
"""

import json
import os
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Body, FastAPI
from fastapi.responses import StreamingResponse

import mycomodel as myco

upstream = myco.connect(
    "generic",
    os.environ["MYCO_EXAMPLE_MODEL"],
    base_url=os.environ["MYCO_EXAMPLE_BASE_URL"],
    auth_token=os.environ.get("MYCO_EXAMPLE_API_KEY", ""),
    protocol=os.environ.get("MYCO_EXAMPLE_PROTOCOL") or "openai-completions",
)
model = myco.with_retry(myco.with_limit(upstream, concurrency=50))
chats: dict[str, Any] = {}
app = FastAPI()


async def reply(chat: str, text: str) -> AsyncIterator[str]:
    """One turn, as server-sent events. If the browser leaves, the provider's socket closes."""
    history = myco.history.from_builtins(chats[chat]) if chat in chats else []
    history.append(myco.UserMessage(text))
    async with model.generate(history) as generation:
        try:
            async for event in generation:
                yield f"data: {json.dumps(event.to_builtins())}\n\n"
        finally:  # Also after a failure or a disconnect.
            said = generation.partial()
            chats[chat] = myco.history.to_builtins([*history, said] if said.text else history)


@app.post("/chats/{chat}")
async def say(chat: str, text: Annotated[str, Body(embed=True)]) -> StreamingResponse:
    return StreamingResponse(reply(chat, text), media_type="text/event-stream")


@app.get("/chats/{chat}")
async def transcript(chat: str) -> Any:
    return myco.history.to_openai(myco.history.from_builtins(chats[chat])) if chat in chats else []
