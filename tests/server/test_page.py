"""The page in Chromium. The last test uses the real models."""

import base64
import json
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from kvqa.answerer import Answerer
from kvqa.knowledge.base import Knowledge
from kvqa.rendering.drawing import render_page
from kvqa.server.reference import EXAMPLE_REPLY
from kvqa.server.uploads import MAX_FILE_BYTES

from ..stand_ins import MARKUP, STEPWISE, program

DESKTOP = {"viewport": {"width": 1280, "height": 900}}
PHONE = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True, "color_scheme": "dark"}
ONLY_LOOPBACK = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
EXAMPLES = Path(__file__).parents[2] / "examples"
PEARS = "name,variety,sugar\nAnjou,Beurré,9 g\nConference,Leclerc,12 g\nWilliams,Bartlett,10 g\n"
HAND_OVER = """([kind, files, text]) => {
    const data = new DataTransfer();
    for (const [name, content] of files) {
        data.items.add(new File([Uint8Array.from(atob(content), (letter) => letter.charCodeAt())], name));
    }
    if (text) data.setData("text/plain", text);
    const init = {dataTransfer: data, clipboardData: data, cancelable: true};
    return dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, init));
}"""
SPLIT_WORDS = """(cells) => cells.flatMap((cell) => [...cell.childNodes].filter((node) => node.data)).flatMap(
    (node) => [...node.data.matchAll(/\\w+/g)].filter((word) => {
        const range = new Range();
        range.setStart(node, word.index);
        range.setEnd(node, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map(String))"""

both_sizes = pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=ONLY_LOOPBACK)


@pytest.fixture
def visit(browser, serve):
    """Open a server's page as a new visitor. It must throw no error and ask no other server for anything."""
    problems = []

    def visit(client, device=DESKTOP, link=""):
        page, own = browser.new_page(**device, reduced_motion="reduce"), (str(client.base_url), "blob:", "data:")
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{client.base_url}/{link}")
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert problems == []


def field(page):
    return page.get_by_label("Question", exact=True)


def put(page, question, photo=None):
    if photo:
        page.get_by_label("Choose a photo").set_input_files(photo)
    field(page).fill(question)
    page.keyboard.press("Enter")


def latest(page):
    return page.locator(".turn").first


def answers(page, question, answer, photo=None):
    put(page, question, photo)
    expect(latest(page).locator("h2")).to_have_text(answer)


def add(page, name, content):
    buffer = content if isinstance(content, bytes) else content.encode()
    page.get_by_label("Add tables or documents").set_input_files({"name": name, "mimeType": "", "buffer": buffer})


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def save_as(page, store):
    page.get_by_label("Save as a store").fill(store)
    press(page, "Save")
    expect(page.get_by_role("checkbox", name=store)).to_be_checked()


def check_usable(page):
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    assert [(found["id"], found["nodes"][0]["html"]) for found in Axe().run(page).response["violations"]] == []


@both_sizes
def test_files_are_listed_joined_renamed_saved_and_removed(serve, visit, photo, cases, device):
    client = serve()
    page = visit(client, device)
    for path in EXAMPLES / "things.csv", EXAMPLES / "countries.csv", cases / "tables" / "refuse-unclosed-quote.csv":
        add(page, path.name, path.read_bytes())
    files = page.locator("#files")
    expect(files).to_contain_text("Not added. refuse-unclosed-quote.csv: row 6")
    expect(files).to_contain_text("Join: origin refers to")
    expect(page.get_by_label("First rows of things.csv")).to_contain_text("Demitasse No. 4")
    answers(page, "Why?", "256x170 Why? mail things.csv countries.csv", photo)
    page.get_by_label("Name column of things.csv").select_option("kind")
    put(page, "owner")
    expect(latest(page)).to_contain_text("the owner of tabby cat")
    check_usable(page)

    press(page, "Remove countries.csv")
    save_as(page, "shop")
    assert Knowledge.open(["shop"]).catalogue.tables[0].name(0) == "tabby cat"
    answers(page, "How?", "256x170 How? mail things.csv")
    press(page, "Remove things.csv in shop")
    expect(page.get_by_role("checkbox")).to_have_count(1)
    assert client.get("/v1/options").json()["stores"] == []


@both_sizes
def test_the_conversation_and_the_knowledge_outlast_the_api_page_and_a_reload(serve, visit, photo, cases, device):
    page = visit(serve(), device)
    answers(page, "Why?", "256x170 Why? mail starter", photo)
    add(page, "pears.csv", PEARS)
    save_as(page, "shop")
    page.get_by_label("Reasoner", exact=True).select_option("xnm")
    answers(page, "sugar", "9 g", cases / "photos" / "tiny.png")
    field(page).fill("half a quest")

    page.get_by_role("link", name="API").click()
    expect(page.locator("#call")).to_contain_text("-F image=@coffee.jpg")
    expect(page.locator("#reply")).to_contain_text('"answer": "Italy"')
    expect(page.get_by_role("heading", name="POST /v1/ask")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("<code>")
    check_usable(page)
    page.go_back()
    page.reload()

    expect(page.locator(".turn .heading .hint")).to_have_text(
        ["Knowledge: shop · Reasoner: xnm", "Knowledge: starter · Reasoner: mail"]
    )
    expect(field(page)).to_have_value("half a quest")
    answers(page, "How?", "36x24 How? xnm pears.csv")
    press(page, "Ask more about this photo, reference.png")
    answers(page, "Who?", "256x170 Who? xnm pears.csv")
    press(page, "Clear the conversation")
    page.reload()
    expect(page.locator("#chosen")).to_have_text("shop")
    expect(page.locator(".turn")).to_have_count(0)


@both_sizes
def test_a_correction_holds_for_its_photo_and_can_be_taught(serve, visit, photo, cases, device):
    page = visit(serve(), device)
    add(page, "pears.csv", PEARS)
    answers(page, "unsure sugar", "No answer", photo)
    expect(latest(page).locator(".things button")).to_have_text(["Anjou", "Conference"])
    press(latest(page), "Conference")
    expect(latest(page).locator("h2")).to_have_text("12 g")
    answers(page, "variety", "Leclerc")
    latest(page).get_by_text("Not the right thing?").click()
    latest(page).get_by_role("searchbox").fill("will")
    press(latest(page), "Williams")
    expect(latest(page).locator("h2")).to_have_text("Bartlett")

    save_as(page, "shop")
    press(page, "Teach this photo to shop")
    expect(page.locator("#pinned")).to_contain_text("Taught to shop")
    assert list(Knowledge.open(["shop"]).taught) == ["Williams"]
    press(page, "Undo the teaching")
    expect(page.locator("#knowledge-status")).to_contain_text("forgotten")
    assert not Knowledge.open(["shop"]).taught

    answers(page, "sugar", "9 g", cases / "photos" / "tiny.png")
    expect(latest(page).locator(".kvqa-recognised")).to_contain_text("The barcode 4006381333931 is its EAN")
    page.get_by_label("Which of your things is it?").fill("plum")
    put(page, "variety")
    expect(page.locator("#question-error")).to_contain_text("plum means no single thing")
    page.get_by_label("Which of your things is it?").fill("anjou")
    answers(page, "variety", "Beurré")
    press(page, "Teach this photo to shop")
    expect(page.locator("#pinned")).to_contain_text("Taught to shop")
    press(page, "Change the thing")
    put(page, "variety")
    expect(latest(page).get_by_alt_text("Reference photo of Anjou")).to_be_visible()
    check_usable(page)


@both_sizes
def test_plain_words_come_first_and_the_workings_fold_away(serve, visit, device):
    page = visit(serve(), device)
    expect(page.get_by_text("Get answers from your own tables")).to_be_visible()
    expect(page.get_by_label("Take a photo")).to_be_visible(visible=device is PHONE)
    page.get_by_role("button", name="From a sample table").click()
    expect(latest(page)).to_contain_text("Knowledge: sample-things.csv")
    answers(page, "care", "Brush once a week")
    expect(latest(page).locator("mark")).to_have_text("Brush once a week")
    expect(latest(page).locator(".kvqa-row")).to_contain_text("the night shift")
    expect(latest(page).locator(".kvqa-reading")).to_contain_text("the care of Biscuit")
    answers(page, "declined", "No answer")
    expect(latest(page)).to_contain_text("The table gives no Designer")
    expect(latest(page)).not_to_contain_text("unlikely")

    answers(page, "stepwise", "caffeine")
    expect(latest(page).locator("svg:visible, h4:visible")).to_have_count(0)
    for fold in ("Other possible answers", "Reasoning steps", "What was seen and what", "The concept graph as a table"):
        latest(page).locator("summary", has_text=fold).click()
    expect(latest(page).locator("svg:visible")).to_have_count(2)
    expect(latest(page).get_by_text("an arrow is one fact")).to_be_visible()
    assert latest(page).locator("td:visible").evaluate_all(SPLIT_WORDS) == []
    check_usable(page)


def test_a_saved_report_passes_axe(browser):
    page = browser.new_page()
    page.set_content(render_page(STEPWISE, None))
    check_usable(page)


def test_waiting_shows_the_place_keeps_the_typing_and_can_be_cancelled(serve, visit, photo, reader):
    client = serve(lambda: reader)
    page = visit(client)
    add(page, "pears.csv", PEARS)
    reader.go.clear()
    put(page, "sugar", photo)
    expect(latest(page)).to_contain_text("Working on it")
    put(page, "unwanted")
    expect(latest(page)).to_contain_text("1 question ahead of yours")
    press(latest(page), "Cancel")
    expect(latest(page)).to_contain_text("Cancelled.")
    press(page, "Remove pears.csv")
    expect(page.locator(".turn").last).to_contain_text("Cancelled, because pears.csv was removed")

    put(page, "Why?")
    page.keyboard.type("The next")
    reader.go.set()
    expect(page.locator(".turn h2")).to_have_text(["256x170 Why? mail starter"])
    page.keyboard.type(" one")
    expect(field(page)).to_have_value("The next one")
    assert reader.asked == ["sugar", "Why?"]


def test_a_failure_says_what_to_do_and_loses_nothing(serve, visit, photo, cases):
    page = visit(serve())
    answers(page, "drawn", "caffeine", photo)
    put(page, "down")
    expect(latest(page)).to_contain_text("the model server is down")
    expect(page.locator(".turn h2")).to_have_text(["caffeine"])

    page.get_by_label("Choose a photo").set_input_files(cases / "photos" / "refuse-truncated.jpg")
    expect(page.locator("#photo-error")).to_have_text(
        "refuse-truncated.jpg: the file is cut short or damaged. Take the photo again, or choose another."
    )
    put(page, "a" * 9000)
    expect(page.locator("#question-error")).to_contain_text("9,000 characters. Shorten it to 2,000")
    expect(field(page)).to_have_value("a" * 9000)

    add(page, "pears.csv", PEARS)
    page.get_by_label("Reasoner", exact=True).select_option("none")
    expect(page.get_by_text("your knowledge is not used")).to_be_visible()
    put(page, "Why?")
    expect(latest(page)).to_contain_text("No knowledge: the vision model alone")


def test_each_file_goes_where_it_belongs_and_any_photo_has_a_preview(serve, visit, cases, tmp_path):
    page = visit(serve())

    def hand_over(kind, *paths, text=""):
        files = [(path.name, base64.b64encode(path.read_bytes()).decode()) for path in paths]
        return page.evaluate(HAND_OVER, [kind, files, text])

    for kind, name in ("drop", "photo.heic"), ("paste", "photo.tiff"):
        hand_over(kind, cases / "photos" / name)
        expect(page.get_by_alt_text(f"The chosen photo, {name}")).to_have_js_property("naturalWidth", 256)
    page.pdf(path=(pdf := tmp_path / "manual.pdf"))
    hand_over("drop", cases / "tables" / "two-sheets.xlsx", pdf)
    expect(page.locator("#files summary bdi")).to_have_text(["two-sheets.xlsx", "manual.pdf"])
    is_left_to_the_browser = hand_over("paste", cases / "photos" / "tiny.png", text="How heavy is it?")
    assert is_left_to_the_browser
    expect(field(page)).to_be_focused()
    answers(page, "Why?", "256x170 Why? mail two-sheets.xlsx manual.pdf")


def test_the_keyboard_is_enough_and_the_focus_stays_in_view(serve, visit, photo):
    page = visit(serve(), {"viewport": {"width": 800, "height": 800}})
    with page.expect_file_chooser() as chooser:
        for key in ("Tab", "Tab", "Space"):
            page.keyboard.press(key)
    chooser.value.set_files(photo)
    expect(field(page)).to_be_focused()
    for question, spoken in ("drawn", "Answer: caffeine. 81% confidence"), ("declined", "No answer. The table gives"):
        page.keyboard.type(f"{question}\n")
        expect(page.locator("#announcement")).to_contain_text(spoken)
        expect(field(page)).to_be_focused()
        expect(field(page)).to_be_in_viewport(ratio=1)
        expect(latest(page).locator("h2")).to_be_in_viewport()


def test_markup_in_a_question_a_cell_a_document_or_a_name_stays_text(serve, visit, photo):
    page = visit(serve())
    name, script = "<img src=x onerror=document.title=1>", "<script>document.title=1</script>"
    add(page, f"{name}.txt", f"The label reads {script} in small print.\n")
    answers(page, "quote", f"The label reads {script} in small print.", photo)
    expect(page.locator("#files blockquote")).to_contain_text(script)
    add(page, f"{name}.csv", f"name,says\n{name},{script}\ndog,woof\n")
    answers(page, f"says {MARKUP}", script)
    expect(latest(page).locator("mark")).to_have_text(script)
    page.get_by_label("Choose a photo").set_input_files({"name": f"{name}.png", "mimeType": "", "buffer": b"text"})
    expect(page.locator("#photo-error")).to_contain_text(f"{name}.png: not an image")
    page.reload()
    expect(latest(page)).to_contain_text(MARKUP)
    assert page.locator("body script, img[onerror]").count() == 0


def test_work_goes_on_after_a_restart_with_a_token(serve, visit, photo):
    client = serve(token="sesame")
    page, other = visit(client, link="#token=sesame"), visit(client)
    add(page, "cups.csv", "name,colour\nmug,red\njug,blue\n")
    save_as(page, "shop")
    add(page, "pears.csv", PEARS)
    answers(page, "sugar", "9 g", photo)
    assert "sesame" not in page.url
    other.get_by_label("Access token").fill("sesame")
    press(other, "Sign in")
    other.get_by_role("checkbox", name="shop").check()
    answers(other, "sugar", "256x170 sugar mail starter cups.csv", photo)
    other.close()

    client.stop_server()
    put(page, "variety")
    expect(latest(page)).to_contain_text("The server cannot be reached")
    serve(token="sesame", port=client.base_url.port)
    press(page, "Ask again")
    expect(latest(page).locator("h2")).to_have_text("Beurré")
    answers(page, "colour", "red")


def test_a_file_at_the_limit_is_read_and_one_past_it_is_refused(serve, visit, photo, write):
    page = visit(serve())
    content = json.dumps([{"name": "Anjou", "sugar": "9 g"}, {"name": "Bosc", "sugar": "8 g"}])
    paths = [write(name, content.ljust(MAX_FILE_BYTES + over)) for name, over in (("at.json", 0), ("past.json", 1))]
    page.get_by_label("Add tables or documents").set_input_files(paths)
    expect(page.locator("#files")).to_contain_text("past.json: past the limit of 20 MB")
    answers(page, "sugar", "9 g", photo)


class TablesOnly(Answerer):
    def warm_up(self):
        """A question on a table needs no vision model."""


def test_real_models_answer_the_sample_as_the_api_page_says_and_keep_nothing(serve, visit, served_home):
    page, example = visit(serve(TablesOnly)), json.loads(EXAMPLE_REPLY.read_bytes())
    page.get_by_role("button", name=example["question"]).click()
    expect(latest(page).locator("h2")).to_have_text(example["answer"], timeout=300_000)
    expect(latest(page).locator(".kvqa-row")).to_contain_text(example["evidence"][0]["origin"])
    expect(latest(page)).to_contain_text("Recognised as Demitasse No. 4")
    assert [file for file in served_home.rglob("*") if file.is_file() and b"Demitasse" in file.read_bytes()] == []
