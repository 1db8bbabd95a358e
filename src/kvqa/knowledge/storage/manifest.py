"""The manifest: the one file of a store that changes, and that names all the others."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from kvqa.errors import InputError
from kvqa.home import atomic

FORMAT = 2
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Options:
    """How the user asked for a file to be read. None leaves the choice to the file's content."""

    commonsense: bool | None = None
    name_column: str | None = None


@dataclass(frozen=True)
class Entry:
    """One file that was added."""

    contents: str
    """The name of its Arrow file."""
    added: float
    """When the file was read, in seconds since 1970."""
    digest: str = ""
    """The hash of the file as it was read; empty where format 1 kept none."""
    photos: dict[str, str] = field(default_factory=dict)
    """The name of the store's copy of each reference photo, by the path that its table gives."""
    options: Options = Options()
    format: int = FORMAT
    """The format of its Arrow file."""


@dataclass
class Manifest:
    files: dict[str, Entry] = field(default_factory=dict)
    """By the full path that each was added from."""
    taught: dict[str, list[str]] = field(default_factory=dict)
    """The names of the copies of further photos, by the name or id of their thing."""
    bundle: str = ""
    """The name of the file that holds all the documents once more, if there are many."""

    def stored_files(self) -> set[str]:
        """The names of the files that belong in the store's folder."""
        names = {MANIFEST, self.bundle}.union(*self.taught.values())
        return names.union(*([entry.contents, *entry.photos.values()] for entry in self.files.values()))

    def save(self, folder: Path) -> None:
        with atomic(folder / MANIFEST) as scratch:
            scratch.write_text(json.dumps({"format": FORMAT, **asdict(self)}, indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        """The manifest of any format up to this one. Raises FileNotFoundError if the folder has none."""
        path = folder / MANIFEST
        try:
            saved = json.loads(path.read_bytes())
            if saved["format"] not in (1, FORMAT):
                raise InputError(f"{path}: format {saved['format']} needs a newer kvqa; this one reads up to {FORMAT}")
            files = {
                source: _entry_of_format_1(folder, **entry)
                if saved["format"] == 1
                else Entry(**entry | {"options": Options(**entry["options"])})
                for source, entry in saved["files"].items()
            }
            return cls(files, dict(saved["taught"]), saved.get("bundle", ""))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path}: the file is damaged; move its folder away and add the files again") from error


def _entry_of_format_1(folder: Path, segment: str, photos: list[str]) -> Entry:
    """Its tables name the copies of their photos, and its segment was written when the file was added."""
    added = (folder / segment).stat().st_mtime if (folder / segment).exists() else 0
    return Entry(segment, added, photos={copy: copy for copy in photos}, format=1)
