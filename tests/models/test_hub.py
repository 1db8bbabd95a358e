"""Against a stand-in for the hub's client, which like the real one hands back a partial folder when offline."""

import ast
import re
from fnmatch import fnmatch
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save

from kvqa.errors import ModelError
from kvqa.models import hub
from kvqa.models.cache import WorkCache
from kvqa.models.hub import REVISIONS, fetch, fetch_settings, model_folder

PINNED, OTHER = "sentence-transformers/all-MiniLM-L6-v2", "someone/model"
FILES = {"config.json": b"{}", "model.safetensors": save({"w": np.ones(9)}), "tokenizer.json": b'{"a": 1}'}


class Hub:
    def __init__(self, folder):
        self.folder, self.files, self.main, self.online, self.breaks_at = folder, dict(FILES), "a" * 40, True, None

    def model_info(self, name, revision):
        if not self.online:
            raise ConnectionError("\nno network")
        return SimpleNamespace(sha=revision or self.main)

    def snapshot_download(self, name, revision, allow_patterns, local_files_only=False, force_download=False, **_):
        folder = self.folder / (revision or self.main)
        if local_files_only:
            return folder.resolve(strict=True)
        folder.mkdir(parents=True, exist_ok=True)
        for file, content in self.files.items():
            if file == self.breaks_at:
                raise ConnectionError("broken off")
            if any(fnmatch(file, p) for p in allow_patterns) and (force_download or not (folder / file).exists()):
                (folder / file).write_bytes(content)
        return folder


@pytest.fixture
def remote(bare_home, tmp_path, monkeypatch):
    remote = Hub(tmp_path / "hub")
    monkeypatch.setattr(huggingface_hub, "model_info", remote.model_info)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", remote.snapshot_download)
    return remote


def test_every_model_that_the_code_names_is_pinned():
    named = {
        node.value
        for file in Path(hub.__file__).parent.rglob("*.py")
        if file.name != "hub.py"
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and re.fullmatch(r"[\w-]+/[\w.]+-[\w.-]+", str(node.value))
    }
    assert PINNED in named and named <= set(REVISIONS)


def test_a_default_model_comes_at_its_pinned_revision_and_then_needs_no_network(remote):
    assert fetch(PINNED).name == REVISIONS[PINNED]
    remote.online = False
    assert fetch(PINNED).name == REVISIONS[PINNED]


def test_another_model_stays_at_the_revision_first_downloaded(remote):
    (fetch(OTHER) / "model.safetensors").unlink()
    remote.main = "b" * 40
    assert fetch(OTHER).name == "a" * 40


def test_a_new_pin_discards_what_came_from_the_old_weights(remote, monkeypatch):
    fetch(PINNED)
    (model_folder(PINNED) / "form").mkdir()
    WorkCache("work").put("key", 1)
    monkeypatch.setitem(REVISIONS, PINNED, "b" * 40)
    assert fetch(PINNED).name == "b" * 40
    assert not (model_folder(PINNED) / "form").exists() and WorkCache("work").get("key") is None


@pytest.mark.parametrize(
    ("name", "file"), [(PINNED, "model.safetensors"), (PINNED, "tokenizer.json"), (OTHER, "model.safetensors")]
)
def test_a_partial_download_is_refused_offline_and_completed_online(remote, name, file):
    remote.breaks_at = file
    with pytest.raises(ModelError, match="broken off"):
        fetch(name)
    remote.online = False
    with pytest.raises(ModelError, match=f"lacks {file}"):
        fetch(name)
    remote.online, remote.breaks_at = True, None
    assert (fetch(name) / file).read_bytes() == FILES[file]


def test_a_folder_that_the_hub_has_not_confirmed_is_completed_later(remote):
    remote.breaks_at = "tokenizer.json"
    with pytest.raises(ModelError):
        fetch(OTHER)
    remote.online = False
    fetch(OTHER)
    remote.online, remote.breaks_at = True, None
    assert (fetch(OTHER) / "tokenizer.json").exists()


@pytest.mark.parametrize("file", FILES)
def test_a_file_that_is_cut_short_is_fetched_again(remote, file):
    (fetch(PINNED) / file).write_bytes(FILES[file][:-1])
    assert (fetch(PINNED) / file).read_bytes() == FILES[file]


def test_every_shard_is_needed(remote):
    index = b'{"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}}'
    remote.files |= {"model.safetensors.index.json": index, "model-1.safetensors": FILES["model.safetensors"]}
    with pytest.raises(ModelError, match="model-2.safetensors"):
        fetch(OTHER)


def test_settings_come_without_the_weights(remote):
    assert sorted(file.name for file in fetch_settings(OTHER).iterdir()) == ["config.json", "tokenizer.json"]


def test_no_network_and_no_download_gives_the_cause(remote):
    remote.online = False
    with pytest.raises(ModelError, match=f"{OTHER}: cannot fetch this model: no network"):
        fetch(OTHER)


def test_a_first_run_says_once_what_it_will_download(remote, monkeypatch, caplog):
    download = remote.snapshot_download
    listing = [SimpleNamespace(file_size=6 * 10**8, will_download=wanted) for wanted in (True, False)]
    monkeypatch.setattr(
        huggingface_hub, "snapshot_download", lambda *a, dry_run=False, **k: listing if dry_run else download(*a, **k)
    )
    with caplog.at_level("INFO", "kvqa"):
        for _ in range(2):
            hub.fetch_all([PINNED, OTHER])
    assert caplog.messages == [f"Downloading 1.2 GB from Hugging Face, once: {PINNED} (0.60 GB), {OTHER} (0.60 GB)"]
