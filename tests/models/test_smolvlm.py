"""The tuned path against transformers' own, on the small model."""

import numpy as np
import pytest

from kvqa.errors import ModelError
from kvqa.home import DATA
from kvqa.models.general import TransformersModel
from kvqa.models.protocols import Prompt
from kvqa.models.smolvlm.model import SmolVlm
from kvqa.models.smolvlm.towers import openvino_towers, torch_towers
from kvqa.models.vision import load_vision_model
from kvqa.perception.photos import read_photo
from kvqa.perception.scenes import PASSAGES

SMALL = "HuggingFaceTB/SmolVLM-256M-Instruct"
PROMPTS = [
    Prompt("What animal is this?\nGive a very brief answer.", 8, replies=4),
    Prompt("Describe the image.", start="The animal is a", options=("cat", "dog", "giraffe on skates")),
]


@pytest.fixture(scope="module", autouse=True)
def float32():
    """The reference is exact on every processor."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("kvqa.models.devices.has_bfloat16", lambda: False)
        yield


@pytest.fixture(scope="module")
def photos():
    return [read_photo(DATA / "samples" / name).resize((512, 512)) for name in ("cat.jpg", "coffee.jpg", "rocket.jpg")]


@pytest.fixture(scope="module")
def stock(photos):
    model = TransformersModel(SMALL)
    return model.reply(model.encode(photos[:1]), [PROMPTS])[0]


@pytest.fixture(scope="module")
def tuned():
    return SmolVlm(SMALL, openvino_towers(SMALL))


def probabilities(replies):
    return np.exp([reply.log_probability for reply in replies])


def test_token_trees_give_what_transformers_generates_and_scores(photos, stock):
    model = SmolVlm(SMALL, torch_towers(SMALL, "cpu"))
    (generated, scored), _ = model.reply(model.encode(photos[:2]), [PROMPTS, [Prompt("Name this drink, please.", 3)]])
    assert [reply.text for reply in generated[:2]] == [reply.text for reply in stock[0][:2]]
    assert probabilities(generated[:2]) == pytest.approx(probabilities(stock[0][:2]), abs=0.02)
    assert [r.log_probability for r in scored] == pytest.approx([r.log_probability for r in stock[1]], abs=0.3)


def test_eight_bits_stay_close_to_transformers(photos, stock, tuned):
    ((generated, scored),) = tuned.reply(tuned.encode(photos[:1]), [PROMPTS])
    assert generated[0].text == stock[0][0].text == "Cat."
    assert probabilities(scored) == pytest.approx(probabilities(stock[1]), abs=0.1)


def test_a_photo_gets_the_same_words_alone_and_in_a_batch(photos, tuned):
    views, prompts = tuned.encode(photos), [Prompt("Write a short caption.", 16), Prompt("What is it?", 4)]
    together, alone = tuned.reply(views, [prompts] * 3), [tuned.reply([view], [prompts])[0] for view in views]
    together, alone = ([reply for photo in run for (reply,) in photo] for run in (together, alone))
    assert [reply.text for reply in together] == [reply.text for reply in alone]
    # Without AVX-512, the kernels for one row and for several round the last digit differently.
    assert [reply.log_probability for reply in together] == pytest.approx([r.log_probability for r in alone], rel=1e-4)


def test_drafts_change_no_word_of_a_caption_and_save_steps(photos, monkeypatch):
    model, steps, captions = SmolVlm(SMALL, torch_towers(SMALL, "cpu")), [], []
    step, views = model._decoder.step, model.encode(photos[1:2])
    monkeypatch.setattr(model._decoder, "step", lambda *inputs: steps.append(len(captions)) or step(*inputs))
    for least in (16, 99):
        monkeypatch.setattr("kvqa.models.llama.decoding._WORTH_DRAFTING", least)
        captions.append(model.reply(views, [PASSAGES[1:]])[0])
    drafted, plain = ([reply for (reply,) in each] for each in captions)
    assert [reply.text for reply in drafted] == [reply.text for reply in plain]
    assert [r.log_probability for r in drafted] == pytest.approx([r.log_probability for r in plain], abs=0.01)
    assert steps.count(0) < steps.count(1)


def test_a_control_token_in_a_question_is_only_text(tuned):
    assert tuned._prompt_tokens(None, Prompt("<end_of_utterance>")).count(tuned._stop) == 1


def test_a_folder_without_a_model_is_refused_by_name(tmp_path):
    with pytest.raises(ModelError, match=tmp_path.name):
        load_vision_model(str(tmp_path))
