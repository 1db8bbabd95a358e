"""The language model's path, with a small model of the same family."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from kvqa.models.hub import fetch
from kvqa.models.language import LanguageModel, language_model

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLES = "The capital of France is Paris\nThe capital of Spain is Madrid\n"
TEXT = "The capital of Italy is"


@pytest.mark.parametrize("runtime", ["openvino", "torch"])
def test_several_graphs_and_a_kept_prefix_score_as_transformers_does(runtime, home, monkeypatch):
    monkeypatch.setattr("kvqa.models.language._GROUP", 64)
    monkeypatch.setattr("kvqa.models.llama.convert._WEIGHTS_A_BLOCK", 40_000_000)
    monkeypatch.setattr("kvqa.models.language.device", lambda: "cpu" if runtime == "openvino" else "cpu:0")
    tokenizer = AutoTokenizer.from_pretrained(fetch(SMALL))
    stock, start = (
        AutoModelForCausalLM.from_pretrained(fetch(SMALL), dtype=torch.float32),
        len(tokenizer.encode(EXAMPLES + TEXT)),
    )

    def expected(ending):
        ids = torch.tensor(tokenizer.encode(f"{EXAMPLES}{TEXT} {ending}\n"))
        return stock(ids[None]).logits[0, start - 1 : -1].log_softmax(1).gather(1, ids[start:, None]).sum().item()

    for endings in (["Rome", "Buenos Aires"], ["Milan", "Rome"]):  # the second model reads the prefix from the disk
        replies = LanguageModel(SMALL).weigh(EXAMPLES, TEXT, endings)[:2]
        assert [reply.log_probability for reply in replies] == pytest.approx(
            list(map(expected, endings)), rel=0.1 if runtime == "openvino" else 0.02, abs=0.1
        )


def test_it_proposes_a_probable_answer_that_the_list_lacks():
    *listed, own = language_model().weigh(EXAMPLES, TEXT, ["Oslo", "cheese"])
    assert own.text == "Rome" and np.exp(own.log_probability) > 0.5
    assert [reply.text for reply in listed] == ["Oslo", "cheese"]


def test_it_gives_the_same_reply_after_being_unloaded():
    before = language_model().write(EXAMPLES, TEXT, 3)
    language_model().unload()
    assert language_model().write(EXAMPLES, TEXT, 3) == before and before.text == "Rome"
