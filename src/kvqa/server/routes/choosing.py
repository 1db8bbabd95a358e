"""Choosing, uploading and looking into knowledge. Nothing here changes what other visitors see."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Form, Query, Request, Response, UploadFile

from kvqa.knowledge.storage.store import Store
from kvqa.perception.photos import MAX_BYTES, load_photo
from kvqa.rendering.thumbnails import jpeg
from kvqa.request import MAX_QUESTION_LENGTH
from kvqa.server import things
from kvqa.server.guards import may_change_stores
from kvqa.server.library import Library, Opened, Selection
from kvqa.server.offers import Offer
from kvqa.server.overview import Overview, overview
from kvqa.server.routes.forms import LABELS, OF_A_FORM, UPLOADS, Image, new_router, refusals
from kvqa.server.uploads import MAX_FILE_BYTES, UPLOAD_TYPES, file_name
from kvqa.server.worker import Worker

_JPEG: dict[int | str, dict[str, Any]] = {200: {"description": "The photo", "content": {"image/jpeg": {}}}}


@dataclass
class Names:
    offered: list[str]
    default: list[str]


@dataclass
class Limits:
    question_characters: int
    photo_bytes: int
    file_bytes: int


@dataclass
class Options:
    knowledge: Names
    reasoner: Names
    table_types: list[str]
    """The extensions that an upload may have."""
    stores: list[str]
    """The knowledge on offer that files can be saved to."""
    may_change_stores: bool
    limits: Limits


@dataclass
class Uploaded:
    id: str
    """Whoever has it can use the file."""


def choosing(library: Library, reasoners: Offer, reading: Worker) -> APIRouter:
    router = new_router()

    def chosen(
        knowledge: Annotated[list[str], Query(default_factory=list, description=LABELS)],
        upload: Annotated[list[str], Query(default_factory=list, description=UPLOADS)],
    ) -> Opened:
        return library.open(Selection.of(knowledge, upload))

    @router.get("/options")
    def options(request: Request) -> Options:
        """The knowledge and the reasoners that a question may name, and the server's limits."""
        offer = library.offer()
        names, methods = (Names(list(one.offered), list(one.default)) for one in (offer, reasoners))
        stores = [name for name in Store.names() if offer.offered.get(name) == name]
        limits = Limits(MAX_QUESTION_LENGTH, MAX_BYTES, MAX_FILE_BYTES)
        return Options(names, methods, list(UPLOAD_TYPES), stores, may_change_stores(request), limits)

    @router.post("/uploads", responses=refusals(*OF_A_FORM))
    async def upload(
        request: Request,
        table: Annotated[UploadFile, File(description="A table or a document")],
        name_column: Annotated[str, Form(description="The header of the column that names the rows")] = "",
    ) -> Uploaded:
        """Read a file and hold it in memory, until it is dropped, room is needed, or the server stops."""

        def read() -> str:
            return library.uploads.add(table.filename, table.file, name_column or None)

        return Uploaded(await reading.run(read, request))

    @router.delete("/uploads", status_code=204, responses=refusals(422))
    def drop(upload: Annotated[str, Query(description="An id from /v1/uploads")]) -> None:
        """Drop an upload from the server's memory."""
        library.forget(upload)

    @router.get("/knowledge", responses=refusals(410, 422))
    def understood(opened: Annotated[Opened, Depends(chosen)]) -> Overview:
        """What was understood of each file: its first rows, its name column, its joins and any warnings."""
        return overview(opened)

    @router.get("/things", responses=refusals(410, 422))
    def search(
        opened: Annotated[Opened, Depends(chosen)],
        text: Annotated[str, Query(max_length=MAX_QUESTION_LENGTH, description="A code, or a part of a name")],
    ) -> list[things.Card]:
        """Search your things, the best match first."""
        return things.search(opened, text.strip())

    @router.post("/preview", responses=_JPEG | refusals(*OF_A_FORM))
    async def preview(request: Request, image: Image) -> Response:
        """A small JPEG of a photo, as the models see it."""

        def read() -> bytes:
            return jpeg(load_photo(image.file.read(), file_name(image.filename, "the photo")).image)

        return Response(await reading.run(read, request), media_type="image/jpeg")

    return router
