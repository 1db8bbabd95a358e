"""Uploads, stores and the search for things, through the API."""

import asyncio
from pathlib import Path

import httpx

from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.importing import adding
from kvqa.knowledge.storage.manifest import Options
from kvqa.knowledge.storage.store import Store
from kvqa.server.app import create_app

from .answerers import Reader

PEARS = "name,SKU,sugar\nAnjou,P-101,{} g\nConference,P-102,12 g\nConference,P-103,13 g\n"
TOKEN = {"Authorization": "Bearer sesame"}


def upload(client, content=None, name="pears.csv"):
    return client.post("/v1/uploads", files={"table": (name, content or PEARS.format(9))}).json()["id"]


def save(client, store, *file):
    return client.post("/v1/stores/files", data={"store": store, "upload": upload(client, *file)})


def add_from_the_command_line(store, path):
    adding.add(Store(store), adding.read_files(Store(store), [path], Options()))


def offered(client):
    return client.get("/v1/options").json()["knowledge"]["offered"]


def test_an_upload_is_used_by_its_id_until_it_is_dropped(serve, ask):
    client = serve()
    own = upload(client)
    assert ask(client, "sugar", upload=own).json()["answer"] == "9 g"
    assert offered(client) == ["starter"] and client.get("/v1/knowledge").json()["files"] == []
    assert ask(serve(), "sugar", upload=own).status_code == 410
    client.delete("/v1/uploads", params={"upload": own})
    assert ask(client, "sugar", upload=own).status_code == 410


def test_a_store_is_answered_from_as_it_is_now_whoever_changed_it(serve, ask, write):
    client = serve()
    for grams in (9, 7):
        assert save(client, "shop", PEARS.format(grams)).status_code == 204
        assert ask(client, "sugar", knowledge="shop").json()["answer"] == f"{grams} g"
    add_from_the_command_line("shop", write("cups.csv", "name,colour\nmug,red\njug,blue\n"))
    assert ask(client, "colour", knowledge="shop").json()["answer"] == "red"
    client.delete("/v1/stores/files", params={"store": "shop", "file": "pears.csv"})
    assert ask(client, "sugar", knowledge="shop").json()["answer"] == "256x170 sugar mail cups.csv"


def test_a_file_from_the_command_line_is_neither_replaced_nor_removed(serve, ask, write):
    add_from_the_command_line("shop", write("pears.csv", PEARS.format(5)))
    client = serve()
    for reply in save(client, "shop"), client.delete("/v1/stores/files?store=shop&file=pears.csv"):
        assert "command line" in reply.json()["error"]
    assert ask(client, "sugar", knowledge="shop").json()["answer"] == "5 g"


def test_a_token_opens_only_the_stores_that_were_named_or_saved_with_one(serve, ask):
    save(serve(), "private")
    client = serve(token="sesame")
    assert client.post("/v1/stores/files", data={"store": "shop", "upload": "x"}).status_code == 401
    client.headers.update(TOKEN)
    assert "taken" in save(client, "private", PEARS.format(1)).json()["error"]
    assert client.delete("/v1/stores/files?store=private&file=pears.csv").status_code == 422
    assert ask(client, knowledge="private").status_code == 422
    assert save(client, "shop").status_code == 204
    restarted = serve(token="sesame")
    restarted.headers.update(TOKEN)
    assert offered(restarted) == ["starter", "shop"]


def test_without_a_token_another_machine_cannot_change_stores(serve):
    async def replies():
        transport = httpx.ASGITransport(create_app(Reader), client=("192.0.2.7", 1))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await client.get("/v1/options"), await client.delete("/v1/stores/files?store=a&file=b")

    options, removal = asyncio.run(replies())
    assert not options.json()["may_change_stores"] and removal.status_code == 403


def test_neither_a_stores_name_nor_a_saved_cell_is_taken_for_a_path(serve, photo):
    client = serve()
    assert [save(client, name).status_code for name in ("../shop", "starter")] == [422, 422]
    assert save(client, "shop", f"name,photo\ncat,{photo}\ndog,{photo}\n").status_code == 204
    assert client.get("/v1/things?knowledge=shop&text=cat").json()[0]["photo"] is None
    assert [path.suffix for path in sorted(Store("shop").folder.iterdir(), key=lambda p: p.suffix)] == [
        ".arrow",
        ".json",
    ]


def test_the_search_takes_a_part_of_a_name_or_a_code_and_tells_namesakes_apart(serve):
    client = serve()
    own = upload(client)

    def found(text):
        return [card["about"] for card in client.get("/v1/things", params={"upload": own, "text": text}).json()]

    assert (found("anj"), found("confer"), found("p 103"), found("plum")) == (
        ["Anjou"],
        ["P-102", "P-103"],
        ["P-103"],
        [],
    )


def test_a_photo_is_taught_and_forgotten_and_a_damaged_one_is_refused(serve, photo, cases):
    client, thing = serve(), {"store": "shop", "thing": "P-103"}
    save(client, "shop")

    def teach(path):
        return client.post("/v1/stores/photos", data=thing, files={"image": (path.name, path.read_bytes())}).json()

    assert "cut short" in teach(cases / "photos" / "refuse-truncated.jpg")["error"]
    taught = teach(photo)["id"]
    assert list(map(Path.read_bytes, Knowledge.open(["shop"]).taught["P-103"])) == [photo.read_bytes()]
    assert client.delete("/v1/stores/photos", params=thing | {"photo": str(photo)}).status_code == 422
    assert client.delete("/v1/stores/photos", params=thing | {"photo": taught}).status_code == 204
    assert not Knowledge.open(["shop"]).taught
