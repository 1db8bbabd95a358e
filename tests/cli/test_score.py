import json

import pytest
from click.testing import CliRunner

from kvqa.cli.score import score


@pytest.mark.parametrize("name, published", [("pica-full.json", 48.03), ("pica-human-captions.json", 53.30)])
def test_published_predictions_get_their_published_scores(data, name, published):
    annotations, predictions = data / "okvqa/mscoco_val2014_annotations.json", data / "okvqa/predictions" / name
    result = CliRunner().invoke(
        score, ["okvqa", f"--annotations={annotations}", f"--predictions={predictions}", "--json"]
    )
    figures = json.loads(result.stdout)
    assert (figures["accuracy"], figures["questions"]) == (published, 5046)


def test_figures_are_printed_as_a_table(tmp_path):
    (tmp_path / "q.csv").write_text("id,image,question,answers\nx,a.jpg,Who?,Ada\ny,a.jpg,Where?,Rome\n")
    (tmp_path / "p.json").write_text('[{"id": "x", "answer": "ada"}, {"id": "y", "answer": null}]')
    result = CliRunner().invoke(score, [str(tmp_path / "q.csv"), f"--predictions={tmp_path / 'p.json'}"])
    assert result.stdout.split() == ["accuracy", "50.00", "questions", "2"]
