"""Imported first by every contestant's process, to keep it on the loopback interface."""

import os
import socket
import sys
from typing import Any

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    DO_NOT_TRACK="1",
    HF_HUB_OFFLINE="1",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    LITELLM_LOCAL_AUTOROUTER_PRESETS="True",
    LITELLM_LOCAL_BLOG_POSTS="True",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_LOCAL_POLICY_TEMPLATES="True",
    LITELLM_MODE="PRODUCTION",  # or it loads any .env file that it finds
    NO_GCE_CHECK="true",
    PYDANTIC_AI_NO_BANNER="1",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
)

_resolve = socket.getaddrinfo


def _resolve_loopback_only(host: Any, *args: Any, **kwargs: Any) -> Any:
    if host != "127.0.0.1":
        print(f"A contestant tried to reach {host!r}.", file=sys.stderr, flush=True)
        os._exit(1)  # an exception would be swallowed by the library's fallback
    return _resolve(host, *args, **kwargs)


# An audit hook would see more, but it would also slow down what is being measured.
socket.getaddrinfo = _resolve_loopback_only
