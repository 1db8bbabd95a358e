"""The knowledge on offer, opened when it is asked for and again when it has changed."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from cachetools import LRUCache

from kvqa.answerer import Answerer
from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.storage.manifest import MANIFEST
from kvqa.knowledge.storage.store import STARTER, Store
from kvqa.server.offers import Offer
from kvqa.server.uploads import Uploads

# Each may keep its uploads in memory, and its answerers their things' embeddings.
_OPEN_AT_ONCE = 8
# A store's manifest lists a file that was saved through the server under one of these, in place of a folder.
_SAVED_HERE = "uploaded"
_SAVED_WITH_A_TOKEN = "shared"


@dataclass(frozen=True)
class Selection:
    """What a request answers from: labels on offer, and ids of uploads. With neither, the server's own knowledge."""

    labels: tuple[str, ...] = ()
    uploads: tuple[str, ...] = ()

    @classmethod
    def of(cls, labels: Sequence[str], uploads: Sequence[str]) -> "Selection":
        return cls(*(tuple(dict.fromkeys(filter(None, each))) for each in (labels, uploads)))


@dataclass
class Opened:
    knowledge: Knowledge
    versions: list[object]
    stores: dict[Path, str]
    """The label of the store that holds each file."""
    uploads: dict[Path, str]
    """The id of each file that is an upload."""
    answerers: dict[str, Answerer] = field(default_factory=dict)
    """By the reasoner's label. Only the models' thread uses them."""


def is_saved_upload(path: Path) -> bool:
    """Whether a store's file came through the server, and not from the command line."""
    return path.parts[0] in (_SAVED_HERE, _SAVED_WITH_A_TOKEN)


class Library:
    """`named` is what the server was started with. `shared` says that it has a token, and so other visitors."""

    def __init__(self, named: Sequence[str], shared: bool) -> None:
        self.uploads = Uploads()
        self._named, self._shared = tuple(named), shared
        self._opened: LRUCache[Selection, Opened] = LRUCache(_OPEN_AT_ONCE)
        # Also held while a store changes: one that vanished as it was opened would have its name taken for a path.
        self._lock = threading.RLock()

    def offer(self) -> Offer:
        """With a token, a store is on offer only if it was named, or if all of it was saved with a token."""
        stores = [name for name in Store.names() if not self._shared or _is_shared(name)]
        return Offer.of(self._named, [STARTER, *stores])

    def open(self, selection: Selection) -> Opened:
        uploaded = {upload: self.uploads.get(upload).source for upload in selection.uploads}
        with self._lock:
            offer = self.offer()
            if not (selection.labels or selection.uploads):
                selection = Selection(offer.default)
            sources = {label: offer.source(label, "knowledge") for label in selection.labels}
            stores = set(Store.names())
            versions = [_version(Store(one).folder / MANIFEST if one in stores else one) for one in sources.values()]
            if (opened := self._opened.get(selection)) and opened.versions == versions:
                return opened
            named = Knowledge.open(sources.values())
            manifests = {label: Store(source).manifest() for label, source in sources.items() if source in stores}
            self._opened[selection] = opened = Opened(
                Knowledge.of([*named.sources, *uploaded.values()], named.taught, named.notices),
                versions,
                {Path(file): label for label, manifest in manifests.items() for file in manifest.files},
                {source.path: upload for upload, source in uploaded.items()},
            )
            return opened

    def forget(self, upload: str) -> None:
        self.uploads.drop(upload)
        with self._lock:
            for selection in [each for each in self._opened if upload in each.uploads]:
                del self._opened[selection]

    @contextmanager
    def changing(self, name: str) -> Iterator[Store]:
        """The store on offer with this name, or else a new one."""
        with self._lock:
            offered, store = self.offer().offered, Store(name)
            # A store that is not on offer stays private, and none may hide a file that is.
            hidden = store.exists() and offered.get(name) != name
            if hidden or (not store.exists() and name in offered and Path(offered[name]).expanduser().exists()):
                raise InputError(f"{name}: this name is taken; choose another")
            yield store

    def saved_as(self, store: Store, name: str) -> str:
        """What a store lists an upload under. Beside another file of its name, it is cited as STORE/NAME."""
        return f"{_SAVED_WITH_A_TOKEN if self._shared else _SAVED_HERE}/{store.name}/{name}"


def _is_shared(store: str) -> bool:
    with suppress(InputError):
        return {Path(file).parts[0] for file in Store(store).manifest().files} == {_SAVED_WITH_A_TOKEN}
    return False


def _version(path: str | Path) -> object:
    """Changes when a file is written or replaced, and when a folder gains or loses one."""
    try:
        status = Path(path).expanduser().stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
