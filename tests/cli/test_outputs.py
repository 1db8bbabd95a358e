"""No command writes over what it reads."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from kvqa.cli.main import main
from kvqa.home import DATA


def kvqa(command):
    return CliRunner().invoke(main, command.split())


@pytest.fixture
def folder(tmp_path, write, cases, home, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("asked.png", "reference.png"):
        shutil.copy(cases / "photos" / "tiny.png", name)
    write("pets.jsonl", '{"name": "Biscuit", "owner": "Ada", "photo": "reference.png"}\n')
    write("q.jsonl", '{"image": "asked.png", "question": "Whose is it?", "answers": ["Ada"]}\n')
    write("tables/cups.csv", "name,owner\nMug,Ada\n")
    Path("link.html").symlink_to("pets.jsonl")
    Path("stores").symlink_to(home / "knowledge")
    assert kvqa("knowledge add pets.jsonl --name pets").exit_code == 0


@pytest.mark.parametrize(
    "command",
    [
        "ask asked.png Whose? --reasoner none --html asked.png",
        "ask asked.png Whose? --reasoner none --knowledge pets.jsonl --html link.html",
        "ask asked.png Whose? --reasoner none --knowledge pets.jsonl --html reference.png",
        "ask asked.png Whose? --reasoner none --knowledge pets --html pets.jsonl",
        "ask asked.png Whose? --reasoner none --html stores/pets/manifest.json",
        "batch q.jsonl --reasoner none --overwrite --out q.jsonl",
        "batch q.jsonl --reasoner none --overwrite --out asked.png",
        "batch q.jsonl --reasoner none --overwrite --knowledge pets.jsonl --out pets.jsonl",
        "knowledge export pets.jsonl --out ./pets.jsonl",
        "knowledge export pets --out pets.jsonl",
        "ask asked.png Whose? --reasoner none --knowledge tables --html tables/cups.csv",
    ],
)
def test_an_output_never_replaces_an_input(folder, command):
    out = Path(command.split()[-1])
    before = out.read_bytes()
    result = kvqa(command)
    assert (result.exit_code, out.read_bytes()) == (1, before)
    assert "which kvqa reads" in result.output


def test_a_checkpoint_is_an_input(folder):
    shutil.copytree(DATA / "reasoners" / "mail", "mine")
    result = kvqa("batch q.jsonl --reasoner mine --overwrite --out mine/reasoner.safetensors")
    assert result.exit_code == 1 and "which kvqa reads" in result.output
