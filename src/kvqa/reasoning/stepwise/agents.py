"""Query augmentation (Zhang, Jiang and Zhao 2022): base queries, dictionaries, and the agents that choose from them.

The supplement gives no equations; these are our reading (docs/steps.md). T counts the steps.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, normalize

from kvqa.reasoning.base import NodeInput
from kvqa.reasoning.batch import Batch, Graphs, group_log_softmax, group_sum
from kvqa.reasoning.stepwise.joint import group_mean, mlp

KEEP = -1
"""The choice that leaves the base query as it is."""
# One for each of the default four steps. Few questions have more words that matter.
_MOST_KEYWORDS = 4
# Lets the three weights of the cosines travel as far as they need to in the agents' short share of the training.
_COSINE_GAIN = 200
# What the cosine with the base query counts at first, so that an untrained agent mostly keeps it.
_FIRST_LEANING = 4
# The cosine from which two embeddings in half precision are of one text.
_SAME = 0.995


def base_queries(batch: Batch, steps: int) -> Tensor:
    """[B, T] word indices: the content words most like the question, in its order, spread evenly over the steps.

    A question of stop words alone ("Where is this from?") uses those.
    """
    width = batch.content.shape[1]
    present = torch.arange(width, device=batch.length.device) < batch.length[:, None]
    eligible = torch.where(batch.content.any(1, keepdim=True), batch.content, present)
    likeness = (batch.words * batch.question[:, None]).sum(2).masked_fill(~eligible, -torch.inf)
    rank = likeness.argsort(dim=1, descending=True, stable=True).argsort(dim=1)
    kept = eligible & (rank < min(steps, _MOST_KEYWORDS))
    turn = torch.arange(steps, device=kept.device) * kept.sum(1, keepdim=True) // steps
    return torch.searchsorted(kept.cumsum(1), turn + 1)


def node_cosines(graphs: Graphs, vectors: Tensor) -> Tensor:
    """vectors: [B, T, E]. Gives [N, T]: each node's cosine with its own question's vectors."""
    table = graphs.texts @ normalize(vectors, dim=2).flatten(0, 1).T / graphs.texts.shape[1] ** 0.5
    return table.view(-1, *vectors.shape[:2])[graphs.text, graphs.owner]


def _largest(values: Tensor, owner: Tensor, count: int) -> Tensor:
    """[N, T] to [B, T]."""
    start = values.new_zeros(count, values.shape[1])
    return start.scatter_reduce(0, owner[:, None].expand_as(values), values, "amax", include_self=False)


def dictionaries(graphs: Graphs, cosines: Tensor, count: int, distance: int) -> Tensor:
    """[N, T]: which nodes lie within `distance` facts of the node most like each base query. cosines: [N, T]."""
    reached = cosines >= _largest(cosines, graphs.owner, count)[graphs.owner]
    for _ in range(distance):
        reached = reached | (group_sum(reached.float().index_select(0, graphs.head), graphs.tail, len(reached)) > 0)
    return reached


@dataclass(frozen=True)
class Source:
    """One of the two graphs, as an agent meets it."""

    graphs: Graphs
    question: Tensor
    """[B, E]."""
    base: Tensor
    """[B, T, E]."""
    centre: Tensor
    """[B, E]: the mean embedding of the graph's nodes."""
    cosines: Tensor
    """[N + B, T, 3]: of each node, then of each base query, with the base query, the centre and the question."""
    dictionary: Tensor
    """[N, T]."""

    @classmethod
    def of(cls, graphs: Graphs, question: Tensor, base: Tensor, distance: int) -> "Source":
        count, steps, _ = base.shape
        centre = group_mean(graphs.texts.index_select(0, graphs.text), graphs.owner, count)
        whole = torch.stack([centre, question], 1)
        to_base, to_whole = node_cosines(graphs, torch.cat([base, whole], 1)).split([steps, 2], 1)
        nodes = torch.cat([to_base[..., None], to_whole[:, None].expand(-1, steps, -1)], 2)
        kept = torch.cat([base.new_ones(count, steps, 1), cosine_similarity(base[:, :, None], whole[:, None], 3)], 2)
        dictionary = dictionaries(graphs, to_base, count, distance)
        return cls(graphs, question, base, centre, torch.cat([nodes, kept]), dictionary)


@dataclass(frozen=True)
class Choice:
    nodes: Tensor
    """[B, T]: the node that replaces each base query, or KEEP."""
    queries: Tensor
    """[B, T, E]."""
    log_probability: Tensor
    """[B, T]."""


class Agent(nn.Module):
    """Keeps each base query, or replaces it by a word of its dictionary.

    π(w) = softmax(MLP([question; b_t; previous choice; centre]) · e_w + u · cosines of w)

    An untrained agent leans towards the base query.
    """

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.words = NodeInput(size, width, dropout=0)
        self.keep = nn.Parameter(torch.zeros(width))
        self.read = nn.Linear(size, width)
        self.state = mlp(4 * width, 2 * width, width)
        self.cosines = nn.Parameter(torch.tensor([_FIRST_LEANING / _COSINE_GAIN, 0.0, 0.0]))

    def forward(self, source: Source, explore: bool = False) -> Choice:
        """The likeliest choices or, to `explore`, a sample."""
        graphs, (count, steps, _) = source.graphs, source.base.shape
        size = len(graphs.owner)
        owner = torch.cat([graphs.owner, torch.arange(count, device=graphs.owner.device)])
        places = torch.arange(len(owner), device=owner.device)
        allowed = torch.cat([source.dictionary, source.dictionary.new_ones(count, steps)])
        nodes, base = self.words(graphs), self.read(source.base)
        question, centre = self.read(source.question), self.read(source.centre)
        leaning = _COSINE_GAIN * source.cosines @ self.cosines
        previous, picks, chances = torch.zeros_like(question), [], []
        for step in range(steps):
            words = torch.cat([nodes, self.keep.expand(count, -1)])
            state = self.state(torch.cat([question, base[:, step], previous, centre], 1))
            scores = (words * state.index_select(0, owner)).sum(1) / words.shape[1] ** 0.5 + leaning[:, step]
            policy = group_log_softmax(scores.masked_fill(~allowed[:, step], -torch.inf), owner, count)
            drawn = policy.detach()
            if explore:  # The largest of Gumbel-perturbed log-probabilities is a sample.
                drawn = drawn - torch.empty_like(drawn).exponential_().clamp(min=1e-20).log()
            best = drawn >= _largest(drawn[:, None], owner, count)[owner, 0]
            pick = _largest((places * best)[:, None], owner, count)[:, 0]
            previous = words[pick]
            picks.append(pick)
            chances.append(policy[pick])
        chosen = torch.stack(picks, 1)
        chosen = chosen.masked_fill(chosen >= size, KEEP)
        queries = torch.where((chosen == KEEP)[..., None], source.base, graphs.texts[graphs.text[chosen]])
        return Choice(chosen, queries, torch.stack(chances, 1))


def reward(source: Source, choice: Choice, answer_score: Tensor, eta: float) -> Tensor:
    """[B, T]: answer score, [B], + η (cos(q_t, centre) + max_n cos(q_t, n)) / 2 + (1 − η) cos(q_t, b_t).

    n is any node but the query itself, or every replacement would earn the same there.
    """
    cosines = node_cosines(source.graphs, choice.queries)
    nearest = _largest(cosines.masked_fill(cosines > _SAME, 0), source.graphs.owner, len(answer_score))
    like_source = (cosine_similarity(choice.queries, source.centre[:, None], 2) + nearest) / 2
    like_base = cosine_similarity(choice.queries, source.base, 2)
    return answer_score[:, None] + eta * like_source + (1 - eta) * like_base
