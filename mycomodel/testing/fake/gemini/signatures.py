"""Thought signatures and continuation tokens. Clients decode both, so they are valid base64."""

import base64

from mycomodel.testing.fake.checks import Json, Refused
from mycomodel.testing.fake.gemini.models import Gemini
from mycomodel.testing.fake.seals import Notary, digest

_STAND_IN = "skip_thought_signature_validator"
_STAND_INS = (_STAND_IN, base64.b64encode(_STAND_IN.encode()).decode())
_SEAL_LENGTH = 16

DATA_FIELDS = frozenset(
    {"text", "inlineData", "fileData", "functionCall", "functionResponse"}
    | {"executableCode", "codeExecutionResult", "toolCall", "toolResponse"}
)


def signed(part: Json, notary: Notary, nonce: str) -> Json:
    """The part with a signature, which holds on any part of its kind, in any history."""
    nonce = digest(nonce)
    signature = notary.seal(_kind(part) + nonce) + nonce
    notary.issued[-1] = signature
    return part | {"thoughtSignature": signature}


def check_signature(part: Json, notary: Notary, where: str) -> None:
    signature = part.get("thoughtSignature")
    if signature is None or signature in _STAND_INS or not notary.checking:
        return
    seal, nonce = signature[:_SEAL_LENGTH], signature[_SEAL_LENGTH:]
    if notary.open(seal, _kind(part) + nonce) is None:
        raise Refused(f"{where}: Thought signature is not valid.")


def continuation_token(body: Json, notary: Notary, model: Gemini) -> str:
    """It holds only for the same prompt. A model before 4 pauses only because a script says so."""
    covered = () if model.before(4) else ("contents", "systemInstruction", "tools")
    return digest(notary.origin, *map(body.get, covered))


def _kind(part: Json) -> str:
    return min(DATA_FIELDS & part.keys(), default="text")
