from zlib import crc32

import numpy as np
import pytest
import torch

from kvqa.graphs.coupled import ConceptGraph, CoupledGraphs, Feature
from kvqa.graphs.scene import SceneGraph, Triple
from kvqa.models.encoders import TextEncoder
from kvqa.querying.reader import question_reader
from kvqa.reasoning.encoding import NODE_FEATURES, encode
from kvqa.reasoning.stepwise.joint import Joint


class RandomEncoder(TextEncoder):
    """A text is the sum of its words' random vectors, so that unlike words are nearly orthogonal."""

    def __init__(self, size):
        super().__init__("random")
        self.size = size

    def _embed(self, texts):
        sums = [
            sum(np.random.default_rng(crc32(word.encode())).normal(size=self.size) for word in text.split() or [""])
            for text in texts
        ]
        return [(vector / np.linalg.norm(vector)).astype(np.float16) for vector in sums]


@pytest.fixture(autouse=True)
def seeded_on_one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def encoder():
    return RandomEncoder(64)


@pytest.fixture(scope="session")
def encoded(encoder):
    """Encodes a question over facts and scene triples, each written `head relation tail; …`."""

    def build(question, facts="", seen="", nodes=None, encoder=encoder):
        known, shown = ([Triple(*part.split()) for part in text.split(";") if part] for text in (facts, seen))
        ends, entities = ([*dict.fromkeys(end for each in triples for end in each[::2])] for triples in (known, shown))
        nodes = nodes or ends
        features = np.zeros((len(nodes), len(Feature)), np.float32)
        features[:, Feature.SEEN] = [node in entities for node in nodes]
        heads, tails = (np.array([nodes.index(fact[end]) for fact in known], np.int64) for end in (0, 2))
        concepts = ConceptGraph(
            nodes=nodes,
            features=features,
            heads=heads,
            tails=tails,
            relations=[fact.relation for fact in known],
            weights=np.ones(len(known), np.float32),
            relevance=np.full((2, len(known)), -2.0),
            refs=np.arange(len(known)),
            cite=list,
            mediums={entity: nodes.index(entity) for entity in entities if entity in nodes},
        )
        scene, negated = SceneGraph("", tuple(entities), tuple(shown)), question_reader().read(question).is_negated
        return encode(CoupledGraphs(question, scene, concepts, negated=negated), encoder)

    return build


@pytest.fixture
def joint():
    """One question. The scene graph is 0 → 1; the concept graph is 2 → 3, 2 → 4 and 3 → 4. Nodes 1 and 2 are twins."""
    return Joint(
        count=2,
        graph=torch.tensor([0, 0, 1, 1, 1]),
        nodes=torch.tensor([[1.0, 0], [0, 1], [2, 0], [0, 2], [1, 1]]),
        features=torch.zeros(5, NODE_FEATURES),
        head=torch.tensor([0, 2, 2, 3]),
        tail=torch.tensor([1, 3, 4, 4]),
        edges=torch.tensor([[1.0, 0], [0, 1], [1, 0], [1, 0]]),
        mediums=torch.tensor([[1], [2]]),
    )
