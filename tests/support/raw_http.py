"""Plain HTTP to a FakeProvider, with none of the library in between."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit

PATHS = {
    "anthropic-messages": "/v1/messages",
    "openai-responses": "/responses",
    "openai-completions": "/chat/completions",
}
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501


def post(url, body, headers=None):
    """The status, the headers and the bytes of the answer."""
    target = urlsplit(url)
    headers = {"anthropic-version": "2023-06-01"} if headers is None else headers
    raw = body if isinstance(body, bytes) else json.dumps(body).encode()
    with closing(http.client.HTTPConnection(target.hostname, target.port)) as connection:
        connection.request("POST", target.path, raw, headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def ask(provider, protocol, body, server="generic", headers=None):
    """The reply to a request that must be accepted."""
    status, _, raw = post(provider.url_for(server) + PATHS[protocol], body, headers)
    assert status == 200, raw
    return json.loads(raw)


def refusal(provider, protocol, body, server="generic", headers=None):
    """The rule that a request breaks, or "" if it is accepted."""
    status, _, _ = post(provider.url_for(server) + PATHS[protocol], body, headers)
    request = provider.requests[-1]
    assert status == request.status
    assert status in ((400, 404, 422) if request.refusal else (200,))
    return request.refusal or ""
