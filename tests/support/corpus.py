"""Recorded provider traffic, read in place from `../shared/corpus` when it is there."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3] / "shared" / "corpus"

if os.environ.get("MYCO_REQUIRE_CORPUS") and not ROOT.is_dir():
    raise RuntimeError(f"MYCO_REQUIRE_CORPUS is set, but there is no corpus at {ROOT}")

needed = pytest.mark.skipif(not ROOT.is_dir(), reason="no recorded corpus beside the checkout")


def cases(name, folder="corpus"):
    """The records of `streams`, `errors` or `requests`; none without the corpus."""
    if not ROOT.is_dir():
        return []
    lines = (ROOT.with_name(folder) / f"{name}.jsonl").read_bytes().splitlines()
    return [json.loads(line) | {"folder": folder} for line in lines]


def each(name, keep=lambda case: True, folder="corpus"):
    """Parametrise a test's `case` over the records."""
    kept = [*filter(keep, cases(name, folder))]
    return pytest.mark.parametrize("case", kept, ids=lambda case: case["id"])


def body(case):
    return (ROOT.with_name(case["folder"]) / case["file"]).read_bytes()
