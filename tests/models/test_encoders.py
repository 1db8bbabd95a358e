import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from kvqa.models.encoders import DEFAULT_ENCODER, TextEncoder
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
