"""Other names of entities, by which a question finds them and one table joins another."""

from collections.abc import Sequence

import numpy as np

from kvqa.knowledge.arrays.sorted_arrays import joined, locate, matches, run_starts
from kvqa.knowledge.graph.segment import Segment


class Aliases:
    """The terms that one segment uses and another declares to be an alias, each with the entity that it stands for.

    An alias joins nothing if two entities claim it, or if its own table also uses it as a name or a value.
    """

    def __init__(self, segments: Sequence[Segment]) -> None:
        self._declaring = [segment for segment in segments if len(segment.alias_key)]
        keys = joined(
            (
                source.alias_key[locate(other.ids, source.alias_key)[0]]
                for source in self._declaring
                for other in segments
                if other is not source
            ),
            np.uint64,
        )
        keys = np.unique(keys) if len(keys) else keys
        for source in self._declaring:
            declared = locate(source.alias_key, keys)[0]
            keys = np.delete(keys, declared[locate(source.ids, keys[declared])[0]])
        owners = self.owners(keys)
        # Two tables that each call the other's name an alias would swap the entity: the lower id stays.
        circular = np.isin(owners, keys) & (keys < owners) if len(keys) else np.zeros(0, bool)
        joins = (owners != 0) & ~circular
        self._keys, self._owners = keys[joins], owners[joins]
        self._by_owner = self._owners.argsort()
        self._sorted_owners = self._owners[self._by_owner]

    def __len__(self) -> int:
        return len(self._keys)

    def owners(self, ids: np.ndarray) -> np.ndarray:
        """The one entity that has each id as an alias, or 0."""
        asked, claimants = [], []
        for segment in self._declaring:
            which, places = matches(segment.alias_key, ids)
            asked.append(which)
            claimants.append(segment.ids[segment.alias_owner[places]])
        which, owner = joined(asked, np.int64), joined(claimants, np.uint64)
        order = np.lexsort((owner, which))
        order = order[run_starts(which[order], owner[order])]
        owners = np.zeros(len(ids), np.uint64)
        owners[which[order]] = owner[order]
        owners[np.bincount(which[order], minlength=len(ids)) > 1] = 0
        return owners

    def resolve(self, ids: np.ndarray) -> np.ndarray:
        """The ids, with each joining alias replaced by its entity."""
        if not self:
            return ids
        ids = ids.copy()
        which, places = locate(self._keys, ids)
        ids[which] = self._owners[places]
        return ids

    def spellings(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ids followed by their joining aliases, as the arrays (index into `ids`, id)."""
        if not self:
            return np.arange(len(ids)), ids
        which, places = matches(self._sorted_owners, ids)
        return np.concatenate([np.arange(len(ids)), which]), np.concatenate([ids, self._keys[self._by_owner[places]]])
