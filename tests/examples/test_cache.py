"""An artifact is built once, and a half-built one is never used."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from examples.local_servers.cache import Artifact, install


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MYCO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_the_size_is_announced_and_a_second_run_does_nothing(cache, capsys):
    built = []
    artifacts = [Artifact("a", "1", built.append, 20), Artifact("b", "1", built.append, 3)]
    install(*artifacts)
    assert "about 23 MB" in capsys.readouterr().err
    install(*artifacts)
    assert capsys.readouterr().err == ""
    assert built == [cache / "a", cache / "b"]


def test_an_interrupted_build_starts_again_from_nothing(cache):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        install(Artifact("a", "1", interrupted))
    install(Artifact("a", "1", lambda folder: (folder / "whole").touch()))
    assert [file.name for file in (cache / "a").glob("[!.]*")] == ["whole"]


def test_a_new_recipe_or_a_moved_cache_is_built_again(cache, tmp_path, monkeypatch):
    built = []
    install(Artifact("a", "1", built.append))
    install(Artifact("a", "2", built.append))
    moved = shutil.move(cache, tmp_path / "moved")
    monkeypatch.setenv("MYCO_CACHE", str(moved))
    install(Artifact("a", "2", built.append))
    assert built == [cache / "a", cache / "a", moved / "a"]


def test_runs_at_the_same_time_build_once(cache):
    built = []
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(install, [Artifact("a", "1", built.append)] * 8))
    assert built == [cache / "a"]
