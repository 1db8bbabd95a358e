"""`kvqa knowledge`: named stores of facts."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from kvqa.errors import InputError

_EXPORT_TYPES = ("csv", "tsv", "jsonl", "parquet")
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group()
def knowledge() -> None:
    """Keep tables, documents and graphs to answer from."""


@knowledge.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE_OR_FOLDER...")
@click.option("--name", help="The store. By default, the first file's name without its extension.")
@click.option("--name-column", metavar="HEADER", help="The column that names the rows. Remembered; '' forgets it.")
@click.option("--commonsense/--own", default=None, help="General knowledge, or your own. By default the file decides.")
@click.option("--url", help="A mirror to download conceptnet from.")
@click.option("--sha256", help="The checksum of that mirror's file, if it is not the official dump.")
def add(
    files: tuple[str, ...],
    name: str | None,
    name_column: str | None,
    commonsense: bool | None,
    url: str | None,
    sha256: str | None,
) -> None:
    """Import files into a store, all or none, and say what was understood. Adding a file again replaces its facts.

    Reads tables (CSV, TSV, workbooks, JSON, Parquet), documents (Markdown, text, PDF, Word, HTML), Turtle, N-Triples
    and ConceptNet's dump, which the word `conceptnet` downloads (500 MB). In a folder, a file that cannot be read is
    named and skipped.
    """
    from kvqa.knowledge.importing import adding
    from kvqa.knowledge.storage.manifest import Options
    from kvqa.knowledge.storage.store import Store

    if not all(files):
        raise click.UsageError("a file's name is empty")
    store = Store(name or Store.name_for(Path(files[0]).expanduser()))
    download = "conceptnet" in files and not Path("conceptnet").is_file()
    paths = [Path(file).expanduser() for file in files if not (download and file == "conceptnet")]
    additions = adding.read_files(store, paths, Options(commonsense, name_column))
    if download:
        from kvqa.knowledge.importing.download import SHA256, URL, conceptnet_dump

        with conceptnet_dump(url or URL, sha256 or SHA256) as dump:
            additions.append(adding.read_files(store, [dump], Options(commonsense))[0]._replace(source="conceptnet"))
    replaced = adding.add(store, additions, [path for path in paths if path.is_dir()])
    added = [addition.source for addition in additions]
    del additions  # The stored copy is described, and a large table need not be in memory twice.
    described = _describe(store.name)
    for source in filter(described.__contains__, added):
        verb = "Replaced" if source in replaced else "Added"
        _print_file(f"{verb} {Path(source).name} in {store.name}", described[source])


@knowledge.command(name="list")
@click.argument("sources", nargs=-1, metavar="[NAME_OR_FILE]...")
@_json_option
def list_(sources: tuple[str, ...], as_json: bool) -> None:
    """List the stores, or only those named, with what was understood of each file."""
    from kvqa.knowledge.storage.store import STARTER, Store

    listing, errors = {}, []
    for name in sources or [STARTER, *Store.names()]:
        try:
            files = _describe(name)
            listing[name] = dict.fromkeys(["built in"], *files.values()) if name == STARTER else files
        except InputError as error:
            errors.append(str(error))
    if as_json:
        click.echo(json.dumps(listing, ensure_ascii=False))
    else:
        for name, files in listing.items():
            click.echo(name)
            for source, description in files.items():
                _print_file(source, description, indent="  ")
    if errors:
        raise InputError("; ".join(errors))


@knowledge.command()
@click.argument("term")
@click.option("--name", "--knowledge", "sources", multiple=True, help="A store or a file. By default, every store.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, help="The most cells for each table and direction.")
@_json_option
def show(term: str, sources: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Print the facts about TERM, each with its origin."""
    from kvqa.knowledge.base import Knowledge
    from kvqa.knowledge.describing import look_up
    from kvqa.knowledge.storage.store import STARTER, Store

    known = look_up(Knowledge.open(sources or [*Store.names(), STARTER]), term, limit)
    photos = list(map(str, known.photos))
    if as_json:
        about = {"facts": list(map(asdict, known.facts)), "aliases": known.aliases, "photos": photos}
        click.echo(json.dumps(about, ensure_ascii=False))
        return
    for fact in known.facts:
        click.echo(f"{fact.head} / {fact.relation} = {fact.tail}  [{fact.origin}]")
    for label, values in (("Alias", known.aliases), ("Photo", photos)):
        for value in values:
            click.echo(f"{label}: {value}")
    if known.more:
        click.echo(f"{known.more:,} more; raise --limit to see them", err=True)


@knowledge.command()
@click.argument("sources", nargs=-1, metavar="NAME_OR_FILE...")
@click.option("--name", "names", multiple=True, help="The same as naming the store as an argument.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="By default, standard output.")
@click.option("--format", "kind", type=click.Choice(_EXPORT_TYPES), help="By default, --out's extension, or csv.")
def export(sources: tuple[str, ...], names: tuple[str, ...], out: Path | None, kind: str | None) -> None:
    """Write a store's facts as a triple table, which can be added again."""
    from kvqa.home import atomic, check_output
    from kvqa.knowledge.base import Knowledge
    from kvqa.knowledge.export import export as write

    if not sources + names:
        raise click.UsageError("name the store to export")
    kind = kind or (out.suffix.lower()[1:] if out else "") or "csv"
    if kind not in _EXPORT_TYPES:
        raise InputError(f"{out}: cannot export as .{kind}; use one of {', '.join(_EXPORT_TYPES)}")
    opened = Knowledge.open(sources + names)
    if out is None:
        write(opened, sys.stdout.buffer, kind)
        return
    check_output(out, opened.files())
    with atomic(out) as scratch, scratch.open("wb") as file:
        write(opened, file, kind)


@knowledge.command()
@click.argument("words", nargs=-1, metavar="NAME [FILE]...")
@click.option("--name", help="The store; the arguments are then its files.")
def remove(words: tuple[str, ...], name: str | None) -> None:
    """Remove a store, or only the facts of some of its files or folders."""
    from kvqa.knowledge.importing import adding
    from kvqa.knowledge.storage.store import Store

    if not (name or words):
        raise click.UsageError("name the store to remove")
    name, files = (name, words) if name else (words[0], words[1:])
    adding.remove(Store(name), files)
    click.echo(f"Removed {', '.join(files)} from {name}" if files else f"Removed {name}")


@knowledge.command()
@click.argument("entity")
@click.argument("photos", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--name", required=True, help="The store that holds the entity.")
def teach(entity: str, photos: tuple[Path, ...], name: str) -> None:
    """Keep more PHOTOS of an ENTITY, so that it is recognised more surely."""
    from kvqa.knowledge.storage import teaching
    from kvqa.knowledge.storage.store import Store
    from kvqa.perception.photos import read_photo

    for photo in photos:
        read_photo(photo)
    click.echo(f"Kept {len(photos)} photo(s) of {teaching.teach(Store(name), entity, photos)} in {name}")


@knowledge.command()
@click.argument("entity")
@click.argument("photos", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every photo that was taught of it.")
@click.option("--name", required=True, help="The store that holds the entity.")
def forget(entity: str, photos: tuple[str, ...], every: bool, name: str) -> None:
    """Remove PHOTOS that were taught of an ENTITY.

    Give the file that you taught, or the store's copy, which `kvqa knowledge show ENTITY` prints.
    """
    from kvqa.knowledge.storage import teaching
    from kvqa.knowledge.storage.store import Store

    if bool(photos) == every:
        raise click.UsageError("name the photos to forget, or else give --all")
    click.echo(f"Forgot {teaching.forget(Store(name), entity, photos)} photo(s) of {entity} in {name}")


@knowledge.command()
@click.argument("sources", nargs=-1, required=True, metavar="NAME_OR_FILE...")
def index(sources: tuple[str, ...]) -> None:
    """Prepare a large table, so that photos are compared with all of its entities.

    Name the same tables, in the same order, as you give to --knowledge. It carries on where it was stopped.
    """
    from kvqa.knowledge.base import Knowledge
    from kvqa.recognition.recogniser import Recogniser

    catalogue = Knowledge.open(sources).catalogue
    if not catalogue:
        raise InputError(f"{', '.join(sources)}: no entities of your own to index")
    click.echo(f"Indexed {Recogniser(catalogue).index():,} entities")


def _describe(source: str) -> dict[str, dict[str, Any]]:
    from kvqa.knowledge.base import Knowledge
    from kvqa.knowledge.describing import describe, unused_photos

    opened = Knowledge.open([source])
    for warning in unused_photos(opened):
        click.echo(warning, err=True)
    return describe(opened)


def _print_file(heading: str, description: dict[str, Any], indent: str = "") -> None:
    from kvqa.knowledge.describing import in_words

    counts, details = in_words(description)
    click.echo(f"{indent}{heading}: {counts}")
    for line in details:
        click.echo(f"{indent}  {line}")
