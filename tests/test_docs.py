"""Every Python block of the README and the manual runs, and every public name is described."""

import ast
import asyncio
import inspect
import re
import sys
import types
from pathlib import Path

import pytest
from msgspec.structs import replace

import mycomodel as myco
from mycomodel import testing
from mycomodel.providers.table import PROVIDERS

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


def answer(request):
    if "json_schema" in str(request.body) or "format" in request.body:
        return '{"city": "Oslo"}'
    if "weather" in str(request.body.get("tools")) and request.last_text.endswith("?"):
        return myco.AssistantMessage([], [myco.ToolUse("weather", {"city": "Oslo"})])
    return "It is so."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_blocks_of_a_page_run_in_order(page, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    script = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", script)
    with testing.FakeProvider(answer) as provider:
        for name, row in PROVIDERS.items():
            local = replace(row, base_url=provider.url_for(name), other_urls={})
            monkeypatch.setitem(PROVIDERS, name, local)
        for block in BLOCK.findall(page.read_text(encoding="utf-8")):
            source = re.sub(r"http://localhost:11434(/v1)?", provider.url, block)
            code = compile(source, page.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            if inspect.iscoroutine(running := eval(code, vars(script))):
                asyncio.run(running)
        assert [request.refusal for request in provider.requests if request.refusal] == []


@pytest.mark.parametrize("module", [myco, myco.history, testing])
def test_every_public_name_has_a_docstring(module):
    sources = "".join(p.read_text(encoding="utf-8") for p in (ROOT / "mycomodel").rglob("*.py"))
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.isclass(value):
            members = (member for key, member in vars(value).items() if not key.startswith("_"))
            methods = [m for m in members if inspect.isroutine(m) or isinstance(m, property)]
            assert all(described.__doc__ for described in (value, *methods)), name
        elif inspect.isfunction(value) or inspect.ismodule(value):
            assert value.__doc__, name
        else:  # An alias is described by the string after it.
            assert re.search(rf'^{name}\b.*=(.|\n[ )])*\n"""', sources, re.MULTILINE), name
