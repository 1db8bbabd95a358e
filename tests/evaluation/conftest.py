import json
import shutil

import pytest

from kvqa.decision.decision import Candidate
from kvqa.errors import InputError
from kvqa.evaluation.running import Task
from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import SceneGraph
from kvqa.perception.photos import load_photo
from kvqa.rendering.answer import Answer

# question: (accepted answers, kind, what is answered, confidence, another candidate)
SCRIPT = {
    "Who made it?": (["Ada"], "maker", "Ada", 0.95, "Bo"),
    "Who sold it?": (["Bo"], "maker", "bo", 0.85, "Ada"),
    "Where is <b>it</b>?": (["Rome"], "place", "<script>document.title=1</script>", 0.65, "Rome"),
    "Where was it?": (["Oslo"], "place", None, 0.25, "Rome"),
    "How much?": ([], "price", None, 0.55, "5"),
}


class ScriptedAnswerer:
    """Gives known answers, so that every figure can be worked out by hand."""

    def __init__(self, fingerprint="one", trained_on=(), stop=None, always=None):
        self.fingerprint, self.trained_on = fingerprint, frozenset(trained_on)
        self.stop, self.always, self.asked = stop, always, []

    def files(self):
        return []

    def ask_many(self, requests):
        for request in requests:
            if self.stop and len(self.asked) == 2:
                yield self.stop
            self.asked.append(request)
            try:
                scene = request.photo
                if not isinstance(scene, SceneGraph):
                    scene = SceneGraph(f"{load_photo(request.photo).image.width} pixels wide")
            except InputError as error:
                yield error
                continue
            _, _, text, confidence, other = SCRIPT[request.question]
            text = self.always or text
            yield Answer(
                request.question,
                text,
                confidence,
                "knowledge",
                candidates=(Candidate(text, confidence),) if text else (),
                evidence=(Fact("Vase", "maker", text, "concept", "vases.csv:2"),) if text else (),
                scene=scene,
                considered=(other,),
            )


@pytest.fixture
def scripted():
    return ScriptedAnswerer


@pytest.fixture
def task(tmp_path, cases):
    """The script's five questions, one on a damaged photo and one on a photo that is not there."""
    rows = [
        {"id": str(n), "image": f"{n}.jpg", "question": text, "answers": answers, "kind": kind}
        for n, (text, (answers, kind, *_)) in enumerate(SCRIPT.items())
    ]
    rows[0] |= {"facts": [["Vase", "maker", "Ada"]], "choices": ["Ada", "Bo"]}
    rows[1] |= {"facts": [["Vase", "seller", "Bo"]]}
    for row in rows:
        shutil.copyfile(cases / "photos" / "exif-rotated.jpg", tmp_path / row["image"])
    shutil.copyfile(cases / "photos" / "refuse-truncated.jpg", tmp_path / "damaged.jpg")
    rows += [rows[0] | {"id": name, "image": f"{name}.jpg"} for name in ("damaged", "absent")]
    (tmp_path / "q.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Task(tmp_path / "q.jsonl")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"
