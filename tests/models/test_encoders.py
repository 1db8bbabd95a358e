import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from kvqa.models.encoders import DEFAULT_ENCODER, TextEncoder, load_encoder
from kvqa.models.hub import fetch


@pytest.mark.parametrize("name", [DEFAULT_ENCODER, "sentence-transformers/all-mpnet-base-v2"])
def test_packed_texts_get_the_vectors_that_transformers_gives_them_alone(name):
    checked = ["cat", "", "Where was this teapot made?", "very " * 100]
    vectors = TextEncoder(name)([*(f"filler number {n}" for n in range(230)), *checked])[-4:].astype(np.float32)
    tokenizer, model = AutoTokenizer.from_pretrained(fetch(name)), AutoModel.from_pretrained(fetch(name))
    for text, vector in zip(checked, vectors, strict=True):
        with torch.no_grad():
            mean = model(**tokenizer(text, return_tensors="pt", truncation=True, max_length=64))[0][0].mean(0)
        assert vector @ (mean / mean.norm()).numpy() > 0.998


def test_preloaded_texts_are_not_embedded_again_by_the_next_encoder(home, monkeypatch):
    first, second = TextEncoder(DEFAULT_ENCODER), TextEncoder(DEFAULT_ENCODER)
    first.preload(["cat", "dog"])
    monkeypatch.setattr(second, "_embed", lambda texts: pytest.fail(f"{texts} were embedded"))
    second.preload(["cat", "dog"])
    assert (second(["dog", "cat"]) == first(["dog", "cat"])).all()


@pytest.mark.parametrize("kind", ["bert", "mpnet", "roberta"])
def test_a_converted_encoder_takes_other_shapes_than_its_example(kind, bare_home, tmp_path, capfd):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = AutoModel.from_config(AutoConfig.for_model(kind, vocab_size=200, **sizes)).eval()
    model.save_pretrained(tmp_path / "model")
    capfd.readouterr()
    ones = np.ones((1, 5), np.int64)
    run = load_encoder(str(tmp_path / "model"), "states", lambda own, *inputs: own(*inputs)[0], [ones * 100, ones])
    assert not capfd.readouterr().err
    for rows, length in ((1, 9), (3, 70)):
        ids = torch.randint(5, 200, (rows, length))
        mask = (torch.arange(length) < length - 2).long().repeat(rows, 1)
        assert run(ids.numpy(), mask.numpy()) == pytest.approx(model(ids, mask)[0].detach().numpy(), abs=0.1)
