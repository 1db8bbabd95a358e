import pytest
import torch
from transformers import AutoModel

from kvqa.models.hub import fetch
from kvqa.models.mpnet import MPNET, Mpnet


@pytest.mark.parametrize(("halved", "tolerance"), [(False, 1e-4), (True, 0.03)])
def test_packed_texts_get_the_states_that_transformers_gives_each_alone(halved, tolerance, monkeypatch):
    monkeypatch.setattr("kvqa.models.mpnet.has_bfloat16", lambda: halved)
    ours, theirs = Mpnet().eval(), AutoModel.from_pretrained(fetch(MPNET))
    texts = [ours.tokenizer.encode(text).ids for text in ("Who made it?", "price: 12, " * 12 + "and more")]
    with torch.no_grad():
        for ids, states in zip(texts, ours(ours.frozen(texts)), strict=True):
            torch.testing.assert_close(states, theirs(torch.tensor([ids])).last_hidden_state[0], atol=tolerance, rtol=0)
