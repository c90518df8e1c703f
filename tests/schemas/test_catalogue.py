"""A change in the model tables shows in the catalogue, or stops `make regen`."""

import io
import json
import tarfile

import pytest

from schemas.catalogue import sources
from schemas.catalogue.merging import merge
from schemas.slicing import DriftError


@pytest.fixture
def tables():
    return [sources.extract_of(name)["models"] for name in ("pi-ai", "litellm")]


def test_where_the_sources_disagree_the_stricter_wins(tables):
    pi, litellm = tables
    pi["groq"]["novel"] = {
        "contextWindow": 2000,
        "maxTokens": 500,
        "input": ["text", "image"],
        "reasoning": True,
        "thinkingLevelMap": {"low": None, "xhigh": "xhigh"},
    }
    litellm["groq"]["novel"] = {
        "max_input_tokens": 1000,
        "max_output_tokens": 900,
        "supports_vision": False,
        "supports_none_reasoning_effort": False,
    }
    assert merge(pi, litellm)["groq"]["novel"] == {
        "window": 1000,
        "output": 500,
        "efforts": ("medium", "high", "xhigh"),
    }


def test_an_override_without_a_model_stops_it(tables):
    for table in tables:
        table["kimi"] = {}
    with pytest.raises(DriftError, match="no model is left"):
        merge(*tables)


def test_a_download_with_another_hash_stops_it(tmp_path, monkeypatch):
    pins = tmp_path / "pins.json"
    pins.write_text(json.dumps({"pi-ai": {"version": "9", "sha256": "0"}}))
    (folder := tmp_path / "pi-ai/9").mkdir(parents=True)
    with tarfile.open(folder / "package.tgz", "w:gz") as archive:
        member = tarfile.TarInfo("package/dist/providers/data/openai.json")
        member.size = 2
        archive.addfile(member, io.BytesIO(b"{}"))
    monkeypatch.setattr(sources, "PINS", pins)
    monkeypatch.setattr(sources, "CACHE", tmp_path)
    with pytest.raises(DriftError, match="pinned hash"):
        sources.extract_of("pi-ai")
