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
    """Keep tables and graphs to answer from."""


@knowledge.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--name", help="The store. By default, the first file's name without its extension.")
@click.option("--commonsense/--own", default=None, help="General knowledge, or your own. By default the file decides.")
@click.option("--url", help="A mirror to download conceptnet from.")
@click.option("--sha256", help="The checksum of that mirror's file, if it is not the official dump.")
def add(
    files: tuple[str, ...], name: str | None, commonsense: bool | None, url: str | None, sha256: str | None
) -> None:
    """Import FILES into a store, all or none. Adding a file again replaces its facts.

    Reads CSV, TSV, Excel, JSON Lines, Parquet, Turtle, N-Triples and ConceptNet's dump, which the word
    `conceptnet` downloads (500 MB).
    """
    from kvqa.knowledge.importing.files import import_file
    from kvqa.knowledge.storage.store import Store

    store = Store(name or Store.name_for(Path(files[0])))
    segments = {}
    for file in files:
        if file == "conceptnet" and not Path(file).is_file():
            from kvqa.knowledge.importing.download import SHA256, URL, conceptnet_dump

            with conceptnet_dump(url or URL, sha256 or SHA256) as dump:
                segments[file] = import_file(dump, commonsense)
        else:
            path = Path(file).expanduser()
            segments[Store.source(path)] = import_file(path, commonsense)
    replaced = store.add(segments)
    for source, segment in segments.items():
        verb = "Replaced" if source in replaced else "Added"
        click.echo(f"{verb} {Path(source).name} in {store.name}: {_described(segment.summary())}")
        for sheet in segment.sheets:
            if sheet["columns"]:
                click.echo(
                    f"  {sheet['origin']}: a row for each {sheet['subject']}, with {', '.join(sheet['columns'])}"
                )


@knowledge.command(name="list")
@_json_option
def list_(as_json: bool) -> None:
    """List the stores and their files."""
    from kvqa.knowledge.importing import cache
    from kvqa.knowledge.storage.store import STARTER, Store

    stores = {STARTER: {"built in": cache.starter()}} | {name: Store(name).files() for name in Store.names()}
    listing = {name: {source: segment.summary() for source, segment in files.items()} for name, files in stores.items()}
    if as_json:
        click.echo(json.dumps(listing, ensure_ascii=False))
        return
    for name, files in listing.items():
        click.echo(name)
        for source, summary in files.items():
            click.echo(f"  {source}: {_described(summary)}")


@knowledge.command()
@click.argument("term")
@click.option("--name", "--knowledge", "sources", multiple=True, help="A store or a file. By default, every store.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, help="The most facts for each file and direction.")
@_json_option
def show(term: str, sources: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Print the facts about TERM, each with its origin."""
    from kvqa.knowledge.base import Knowledge
    from kvqa.knowledge.storage.store import STARTER, Store

    opened = Knowledge.open(sources or [*Store.names(), STARTER])
    facts, total = [], 0
    for graph in (opened.tables, opened.commonsense):
        ids = graph.find([term])
        facts += graph.facts(list(dict.fromkeys(graph.around(ids, limit).ref.tolist())))
        total += len(set(graph.around(ids, 10**9).ref.tolist()))
    ids = opened.tables.find([term])
    if not facts and not ids[0]:
        raise InputError(f"nothing is known about {term!r}{opened.tables.suggestion(term)}")
    entity = opened.tables.entities(ids)[0]
    photos = list(map(str, entity.photos))
    if as_json:
        about = {"facts": list(map(asdict, facts)), "aliases": entity.aliases, "photos": photos}
        click.echo(json.dumps(about, ensure_ascii=False))
        return
    for fact in facts:
        click.echo(f"{fact.head} / {fact.relation} = {fact.tail}  [{fact.origin}]")
    for label, values in (("Alias", entity.aliases), ("Photo", photos)):
        for value in values:
            click.echo(f"{label}: {value}")
    if total > len(facts):
        click.echo(f"{total - len(facts):,} more; raise --limit to see them", err=True)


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
        write([opened.tables, opened.commonsense], sys.stdout.buffer, kind)
        return
    check_output(out, opened.files())
    with atomic(out) as scratch, scratch.open("wb") as file:
        write([opened.tables, opened.commonsense], file, kind)


@knowledge.command()
@click.argument("words", nargs=-1, metavar="NAME [FILE]...")
@click.option("--name", help="The store; the arguments are then its files.")
def remove(words: tuple[str, ...], name: str | None) -> None:
    """Remove a store, or only the facts of some of its files."""
    from kvqa.knowledge.storage.store import Store

    if not (name or words):
        raise click.UsageError("name the store to remove")
    name, files = (name, words) if name else (words[0], words[1:])
    Store(name).remove(files)
    click.echo(f"Removed {', '.join(files)} from {name}" if files else f"Removed {name}")


@knowledge.command()
@click.argument("entity")
@click.argument("photos", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--name", required=True, help="The store that holds the entity.")
def teach(entity: str, photos: tuple[Path, ...], name: str) -> None:
    """Keep more PHOTOS of an ENTITY, so that it is recognised more surely."""
    from kvqa.knowledge.storage.store import Store
    from kvqa.perception.photos import read_photo

    for photo in photos:
        read_photo(photo)
    click.echo(f"Kept {len(photos)} photo(s) of {Store(name).teach(entity, photos)} in {name}")


@knowledge.command()
@click.argument("sources", nargs=-1, required=True, metavar="NAME_OR_FILE...")
def index(sources: tuple[str, ...]) -> None:
    """Prepare a large table, so that photos are compared with all of its entities.

    Name the same tables, in the same order, as you give to --knowledge. It carries on where it was stopped.
    """
    from kvqa.knowledge.base import Knowledge
    from kvqa.recognition.recogniser import Recogniser

    tables = Knowledge.open(sources).tables
    if not tables.entity_count:
        raise InputError(f"{', '.join(sources)}: no entities of your own to index")
    click.echo(f"Indexed {Recogniser(tables).index():,} entities")


def _described(summary: dict[str, Any]) -> str:
    counts = ", ".join(f"{count:,} {what}" for what, count in summary.items() if count and what != "commonsense")
    return f"{counts} (commonsense)" if summary["commonsense"] else counts
