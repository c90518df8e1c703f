"""Made-up credentials, and a check of Signature Version 4 that shares no code with botocore."""

import hashlib
import hmac
import re
import threading
import traceback
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, unquote

import botocore.session
from botocore.credentials import DeferredRefreshableCredentials

from tests.support.server import PATIENCE

# Each holds the same mark, so that any piece of one can be recognised.
ACCESS_KEY = "AKIAzq7KxEXAMPLE"
SECRET_KEY = "zq7Kx/secret+" * 3
TOKEN = "zq7Kx/9w+Vj4" * 12 + "=="


def static_session(region="eu-west-3", token=TOKEN):
    session = botocore.session.Session()
    session.set_credentials(ACCESS_KEY, SECRET_KEY, token)
    session.set_config_variable("region", region)
    return session


class Issuer:
    """Stands for STS behind botocore's own refreshing. A refresh waits until `gate` is set."""

    def __init__(self):
        self.refreshes = 0
        self.failure = None
        self.now = datetime.now(UTC)
        self.gate = threading.Event()
        self.gate.set()
        self.credentials = DeferredRefreshableCredentials(self._issue, "test", lambda: self.now)
        self.region_name = "us-east-1"

    def get_credentials(self):
        return self.credentials

    def expire(self):
        self.now += timedelta(hours=1)

    def _issue(self):
        self.refreshes += 1
        assert self.gate.wait(PATIENCE)
        if self.failure:
            raise self.failure
        return {
            "access_key": ACCESS_KEY,
            "secret_key": SECRET_KEY,
            "token": f"{TOKEN}{self.refreshes}",
            "expiry_time": (self.now + timedelta(hours=1)).isoformat(),
        }


def everything_about(error):
    """What an error reporter would send, with the locals of the frames outside the tests."""
    shown = [*traceback.format_exception(error), repr(vars(error))]
    while error:
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        shown += [
            repr(f.f_locals) for f in frames if not f.f_globals["__name__"].startswith("test")
        ]
        error = error.__cause__ or error.__context__
    return "\n".join(shown)


def verified_scope(request, secret_key=SECRET_KEY):
    """The region and service of a received request, if its signature is right."""
    pattern = r"AWS4-HMAC-SHA256 Credential=\w+/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
    scope, names, signature = re.fullmatch(pattern, request.headers["authorization"]).groups()
    day, region, service, _ = scope.split("/")
    required = {"host", "content-type", "x-amz-date", "x-amz-security-token"}
    assert required & request.headers.keys() <= set(names.split(";"))
    assert request.headers["x-amz-date"].startswith(day)

    method, target, _ = request.line.split(" ")
    path, _, query = target.partition("?")
    pairs = [pair.split("=", 1) for pair in query.split("&") if pair]
    pairs = sorted([quote(unquote(text), safe="") for text in pair] for pair in pairs)
    canonical = [
        method,
        quote(path),
        "&".join(map("=".join, pairs)),
        *(f"{name}:{' '.join(request.headers[name].split())}" for name in names.split(";")),
        "",
        names,
        hashlib.sha256(request.body).hexdigest(),
    ]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    key = f"AWS4{secret_key}".encode()
    to_sign = f"AWS4-HMAC-SHA256\n{request.headers['x-amz-date']}\n{scope}\n{digest}"
    for text in [*scope.split("/"), to_sign]:
        key = hmac.digest(key, text.encode(), "sha256")
    return (region, service) if key.hex() == signature else None
