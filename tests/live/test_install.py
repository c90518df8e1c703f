"""The package as a stranger gets it: installed outside the checkout, it runs the README."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import PurePath

import pytest

from examples.local_servers.cache import CHECKOUT

pytestmark = pytest.mark.live

PACKAGES = {
    "mycomodel": CHECKOUT / "mycomodel",
    "mycomodel_wire": CHECKOUT / "generated/mycomodel_wire",
}
README_URL = "http://localhost:11434"


def run(*command, cwd):
    """The output of a command that must succeed, and that cannot import from the checkout."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", CHECKOUT, cwd=folder)
    [wheel] = folder.glob("*.whl")
    return wheel


@pytest.fixture
def git_url():
    """Installs the last commit, so a file that was never added is missed here."""
    return f"git+{CHECKOUT.as_uri()}"


def test_the_wheel_holds_the_two_packages_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = {PurePath(name) for name in archive.namelist()}
    metadata = {file for file in files if re.fullmatch(r"mycomodel-.*\.dist-info", file.parts[0])}
    expected = {PurePath(name, "py.typed") for name in PACKAGES} | {
        file.relative_to(folder.parent)
        for folder in PACKAGES.values()
        for pattern in ("**/*.py", "catalogue/*.json")
        for file in folder.glob(pattern)
    }
    assert files - metadata == expected
    assert "METADATA" in {file.name for file in metadata}


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_a_fresh_install_runs_the_first_example_of_the_readme(
    source, ollama_url, request, tmp_path
):
    readme = (CHECKOUT / "README.md").read_text(encoding="utf-8")
    example = re.search(r"^```python\n(.*?)^```", readme, re.DOTALL | re.MULTILINE)[1]
    assert README_URL in example, "the example would talk to a server that is not ours"
    (tmp_path / "example.py").write_text(example.replace(README_URL, ollama_url), encoding="utf-8")

    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    python = tmp_path / "venv/bin/python"
    run(python, "-m", "pip", "install", request.getfixturevalue(source), cwd=tmp_path)
    found = run(python, "-c", "import mycomodel; print(mycomodel.__file__)", cwd=tmp_path)
    assert PurePath(found.stdout.strip()).is_relative_to(tmp_path / "venv")

    answer = run(python, "-X", "dev", "example.py", cwd=tmp_path)
    assert re.search("sky|blue|light", answer.stdout, re.IGNORECASE)  # its words are sampled
    assert answer.stderr == ""
