import torch
from transformers import AutoModel

from kvqa.models.hub import fetch
from kvqa.models.mpnet import MPNET, Mpnet


def test_packed_texts_get_the_states_that_transformers_gives_each_alone():
    ours, theirs = Mpnet().eval(), AutoModel.from_pretrained(fetch(MPNET))
    texts = [ours.tokenizer.encode(text).ids for text in ("Who made it?", "price: 12, " * 12 + "and more")]
    with torch.no_grad():
        for ids, states in zip(texts, ours(ours.frozen(texts)), strict=True):
            torch.testing.assert_close(states, theirs(torch.tensor([ids])).last_hidden_state[0], atol=1e-4, rtol=0)
