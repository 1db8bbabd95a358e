"""Saving uploads as stores, and teaching them photos."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Request
from starlette.exceptions import HTTPException

from kvqa.server import saving
from kvqa.server.guards import may_change_stores
from kvqa.server.library import Library
from kvqa.server.routes.forms import OF_A_FORM, UPLOADS, Image, new_router, refusals
from kvqa.server.uploads import file_name
from kvqa.server.worker import Worker

_STORE = "The store's name"
_THING = "The name or id of one of its things"


@dataclass
class Taught:
    id: str
    """By which the photo can be forgotten."""


def _permitted(request: Request) -> None:
    if not may_change_stores(request):
        raise HTTPException(403, "without a token, stores can be changed only from the server's own machine")


def stores(library: Library, reading: Worker) -> APIRouter:
    router = new_router()
    router.dependencies.append(Depends(_permitted))

    @router.post("/stores/files", status_code=204, responses=refusals(*OF_A_FORM, 410))
    async def save(
        request: Request,
        store: Annotated[str, Form(description="The name of a store on offer, or of a new one")],
        upload: Annotated[list[str], Form(min_length=1, description=UPLOADS)],
    ) -> None:
        """Save uploads to a store, all or none. Each replaces the file of its name that was saved earlier."""
        await reading.run(lambda: saving.save(library, store, upload), request)

    @router.delete("/stores/files", status_code=204, responses=refusals(422))
    def remove(
        store: Annotated[str, Query(description=_STORE)], file: Annotated[str, Query(description="The file's name")]
    ) -> None:
        """Remove a file that was saved through the server. With its last file, the store goes too."""
        saving.remove(library, store, file)

    @router.post("/stores/photos", responses=refusals(*OF_A_FORM))
    async def teach(
        request: Request,
        store: Annotated[str, Form(description=_STORE)],
        thing: Annotated[str, Form(description=_THING)],
        image: Image,
    ) -> Taught:
        """Keep a photo of a thing, so that it is recognised more surely."""
        name = file_name(image.filename, "the photo")
        return Taught(await reading.run(lambda: saving.teach(library, store, thing, image.file.read(), name), request))

    @router.delete("/stores/photos", status_code=204, responses=refusals(422))
    def forget(
        store: Annotated[str, Query(description=_STORE)],
        thing: Annotated[str, Query(description=_THING)],
        photo: Annotated[str, Query(description="The id of a taught photo")],
    ) -> None:
        """Forget a taught photo."""
        saving.forget(library, store, thing, photo)

    return router
