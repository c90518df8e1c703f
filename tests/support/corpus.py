"""Recorded provider traffic, read in place from `../shared/corpus` when it is there."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3] / "shared" / "corpus"

if os.environ.get("MYCO_REQUIRE_CORPUS") and not ROOT.is_dir():
    raise RuntimeError(f"MYCO_REQUIRE_CORPUS is set, but there is no corpus at {ROOT}")

needed = pytest.mark.skipif(not ROOT.is_dir(), reason="no recorded corpus beside the checkout")


def cases(name):
    """The records of `streams`, `errors` or `requests`; none without the corpus."""
    if not ROOT.is_dir():
        return []
    return [json.loads(line) for line in (ROOT / f"{name}.jsonl").read_bytes().splitlines()]


def each(name, keep=lambda case: True):
    """Parametrise a test's `case` over the records."""
    return pytest.mark.parametrize("case", [*filter(keep, cases(name))], ids=lambda c: c["id"])


def body(case):
    return (ROOT / case["file"]).read_bytes()
