"""The page in Chromium. The last test uses the real models."""

import base64

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from kvqa.answerer import Answerer
from kvqa.home import DATA
from kvqa.rendering.drawing import render_page

from ..stand_ins import MARKUP, STEPWISE, program

DESKTOP = {"viewport": {"width": 1280, "height": 900}}
PHONE = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True, "color_scheme": "dark"}
ONLY_LOOPBACK = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
HAND_OVER = """([kind, content]) => {
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.from(atob(content), (letter) => letter.charCodeAt())], "cat.png"));
    dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, {dataTransfer: data, clipboardData: data}));
}"""


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=ONLY_LOOPBACK)


@pytest.fixture
def visit(browser):
    """Open a server's page. It must throw no error and ask no other server for anything."""
    problems = []

    def visit(client, device=DESKTOP, link=""):
        page, own = browser.new_page(**device), (str(client.base_url), "blob:")
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
        page.goto(f"{client.base_url}/{link}")
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert problems == []


def put(page, question, photo=None):
    if photo:
        page.get_by_label("Choose a photo").set_input_files(photo)
    page.get_by_label("Question", exact=True).fill(question)
    page.keyboard.press("Enter")


def upload(page, name, content):
    page.locator("#knowledge input").first.wait_for(state="attached")
    page.get_by_label("Upload a table").set_input_files({"name": name, "mimeType": "", "buffer": content.encode()})


def violations(page):
    return [(found["id"], found["nodes"][0]["html"]) for found in Axe().run(page).response["violations"]]


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_each_kind_of_answer_fits_the_screen_and_passes_axe(serve, visit, photo, device):
    page = visit(serve(), device)
    assert violations(page) == []
    page.get_by_label("Choose a photo").set_input_files(photo)
    for question, shown in (("drawn", "keep you awake"), ("declined", "no Designer"), ("stepwise", "Relate")):
        put(page, question)
        expect(page.locator("#result")).to_contain_text(shown)
        expect(page.locator("#result")).to_have_css("opacity", "1")
        expect(page.locator("#result svg:visible")).to_have_count(2)
        page.get_by_text("The concept graph as a table").click()
        expect(page.get_by_label("Take a photo")).to_be_visible(visible=device is PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") == device["viewport"]["width"]
        assert question == "drawn" or violations(page) == []  # the stepwise answer holds all that this one does


def test_a_saved_report_passes_axe(browser):
    page = browser.new_page()
    page.set_content(render_page(STEPWISE, None))
    assert violations(page) == []


def test_the_keyboard_is_enough_and_the_answer_is_announced(serve, visit, photo):
    page = visit(serve())
    with page.expect_file_chooser() as chooser:
        for key in ("Tab", "Tab", "Space"):
            page.keyboard.press(key)
    chooser.value.set_files(photo)
    expect(page.get_by_label("Question", exact=True)).to_be_focused()
    page.keyboard.type("drawn\n")
    expect(page.get_by_role("status")).to_contain_text("Answer: caffeine. 81% confidence")
    page.keyboard.type("declined\n")
    expect(page.get_by_role("status")).to_contain_text("No answer. The table gives no Designer")


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_a_photo_can_be_dropped_or_pasted(serve, visit, photo, kind):
    page = visit(serve())
    page.evaluate(HAND_OVER, [kind, base64.b64encode(photo.read_bytes()).decode()])
    page.get_by_label("Reasoner", exact=True).select_option("xnm")
    put(page, "Why?")
    expect(page.locator("#result h2")).to_have_text("256x170 Why? xnm starter")


def test_the_reading_is_shown_and_the_thing_can_be_named_until_the_photo_changes(serve, visit, photo):
    page = visit(serve())
    about = page.get_by_label("Which of your things is it?")
    expect(about).to_be_hidden()
    upload(page, "cups.csv", "head,relation,tail\ncup,holds,tea\n")
    put(page, "declined", photo)
    expect(page.locator(".kvqa-reading")).to_contain_text("the Designer of Espresso Cup No. 4")
    expect(page.get_by_text("Reasoning steps")).to_have_count(0)
    assert about.evaluate("field => [...field.list.options].map(option => option.value)")[1] == "Cappuccino Cup No. 7"
    assert violations(page) == []
    about.fill("Cappuccino Cup No. 7")
    put(page, "Why?")
    expect(page.locator("#result h2")).to_have_text("256x170 Why? mail about Cappuccino Cup No. 7")
    put(page, "How?", photo)
    expect(page.locator("#result h2")).to_have_text("256x170 How? mail")


def test_markup_in_a_question_a_cell_or_a_file_name_stays_text(serve, visit, photo):
    page = visit(serve())
    name = "<img src=x onerror=document.title=1>"
    upload(page, f"{name}.csv", "head,relation,tail\ncat,says,<script>document.title=1</script>\n")
    put(page, MARKUP, {"name": f"{name}.png", "mimeType": "", "buffer": b"not a photo"})
    expect(page.get_by_role("alert")).to_contain_text(f"{name}.png: not an image")
    put(page, MARKUP, photo)
    expect(page.locator("#result h2")).to_have_text(f"256x170 {MARKUP} mail")
    expect(page.locator(".kvqa-evidence")).to_contain_text(f"<script>document.title=1</script> from {name}.csv:2")
    page.get_by_role("button", name=f"Remove {name}.csv").click()
    expect(page.get_by_label("starter")).to_be_checked()
    assert page.locator("body script, img[onerror]").count() == 0


def test_the_token_comes_from_the_link_or_is_asked_for(serve, visit, photo):
    client = serve(token="sesame")
    linked, bare = visit(client, link="#token=sesame"), visit(client)
    expect(bare.get_by_role("alert")).to_contain_text("access token")
    bare.get_by_label("Access token").fill("sesame")
    for page in (linked, bare):
        put(page, "drawn", photo)
        expect(page.locator("#result h2")).to_have_text("caffeine")
        assert "sesame" not in page.url


def test_real_models_answer_from_an_uploaded_table_which_is_not_kept(serve, visit, home):
    page = visit(serve(Answerer))
    upload(page, "pets.csv", "head,relation,tail\ncat,favourite food,quince jelly\ndog,favourite food,rye bread\n")
    put(page, "What is this animal's favourite food?", DATA / "samples" / "cat.jpg")
    expect(page.locator(".kvqa-verdict h2")).to_have_text("quince jelly", timeout=300_000)
    expect(page.locator(".kvqa-evidence")).to_contain_text("pets.csv:2")
    expect(page.locator("#result")).to_have_css("opacity", "1")
    assert violations(page) == []
    assert [file for file in home.rglob("*") if file.is_file() and b"quince jelly" in file.read_bytes()] == []
