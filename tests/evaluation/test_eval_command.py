import json

from click.testing import CliRunner

from kvqa.cli.eval import eval as eval_command


def test_options_reach_the_answerer_and_are_saved_without_secrets(scripted, task, out, monkeypatch):
    made = []
    monkeypatch.setattr("kvqa.answerer.Answerer", lambda **settings: made.append(settings) or scripted())
    model = "http://user:hidden@models.invalid/v1?key=hidden"
    arguments = [str(task.benchmark), f"--out={out}", "--no-proposals", f"--model={model}", "--json"]
    result = CliRunner().invoke(eval_command, arguments, catch_exceptions=False)
    assert json.loads(result.stdout)["accuracy"] == 60
    assert (made[0]["proposals"], made[0]["model"]) == (False, model)
    saved = json.loads((out / "settings.json").read_text())
    assert (saved["proposals"], saved["model"]) == (False, "http://models.invalid/v1")
