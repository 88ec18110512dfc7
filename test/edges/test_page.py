"""`camcue view` in a real browser."""

import http.client
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from support.home import write_home
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from camcue_ros.page.guard import Guard

pytestmark = pytest.mark.slow
PATIENCE = 120_000  # milliseconds; only a failing test waits this long
MARKUP = "<img src=x onerror=alert(1)>"


@contextmanager
def viewing(*arguments):
    command = [sys.executable, "-m", "camcue_ros", "view", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.send_signal(signal.SIGINT)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    with viewing(write_home(folder), "--set", f"node.memory_folder={folder / 'kept'}") as address:
        yield address, folder / "kept"


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])
        page = browser.new_page(viewport={"width": 1024, "height": 768})
        page.set_default_timeout(PATIENCE)
        yield page
        browser.close()


def field(page, label):
    """viser does not tie a text box to its label."""
    return page.locator(f"xpath=//label[text()='{label}']/following::input[1]")


def type_into(page, label, text):
    """viser sends only the last of the changes that come within 50 ms, so go at a person's pace."""
    field(page, label).fill(text)
    page.evaluate("new Promise(done => setTimeout(done, 150))")


def ask(page, viewpoint, question):
    type_into(page, "Viewpoint", viewpoint)
    type_into(page, "Question", question)
    page.get_by_role("button", name="Ask").click()
    return page.locator("#reply")


def choose(page, label, entry):
    field(page, label).click()
    page.get_by_role("option", name=entry).click()


def test_a_user_asks_is_refused_corrects_the_map_and_reopens_a_question(home, page):
    (address, kept), fetched = home, []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(address)
    expect(page.get_by_text("4 objects")).to_be_visible()
    reply = ask(page, "sitting on the sofa, facing the TV", "Is the door on my left?")
    expect(reply.locator(".answer")).to_have_text("Yes")
    expect(ask(page, f"at the piano {MARKUP}", "")).to_contain_text(
        re.compile(f"{re.escape(MARKUP)}.*piano", re.S)
    )
    assert not reply.locator("img").count()

    choose(page, "Object", "desk (5)")
    type_into(page, "Name", "piano")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_text("The edits are saved in")).to_be_visible()
    assert '"piano"' in next(kept.glob("camcue-edits/*.json")).read_text()
    expect(ask(page, "at the piano", "")).to_contain_text("goal")
    page.get_by_role("button", name="Undo the last edit").click()
    expect(page.get_by_text("The last edit to 'desk' is undone")).to_be_visible()
    expect(ask(page, "by the piano", "")).to_contain_text("No 'piano' is in the map")

    choose(page, "Earlier", "1. sitting on the sofa")
    expect(reply.locator(".answer")).to_have_text("Yes")
    assert all(url.startswith((address, "data:", "blob:")) for url in fetched)


def test_beside_a_node_a_click_on_the_floor_shows_the_view_and_its_frames(page, monkeypatch):
    from support.ros import frames, room, running_node

    from camcue_ros.pipeline import Pipeline

    monkeypatch.setattr(Pipeline, "index_one", lambda _: False)
    with running_node() as node, viewing() as address:
        page.goto(address)
        expect(page.get_by_text("No frames are remembered yet")).to_be_visible()
        node.session().memory.restore(frames())
        expect(page.get_by_text("Indexing keyframes")).to_be_visible()
        box = page.locator("canvas").first.bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(page.get_by_alt_text("The imagined view")).to_be_visible()
        expect(page.get_by_alt_text("A real frame").first).to_be_visible()
        expect(page.locator("#reply")).to_contain_text(f", {room().floor_z + 1.6:.2f}) m")
        choose(page, "Eye height", "seated")
        expect(page.locator("#reply")).to_contain_text(f", {room().floor_z + 1.2:.2f}) m")


def test_no_other_site_in_the_browser_can_drive_it(home):
    place = urlsplit(home[0])
    assert place.hostname == "127.0.0.1"

    def get(path, host=place.netloc):
        connection = http.client.HTTPConnection(place.netloc)
        connection.request("GET", path, headers={"Host": host})
        return connection.getresponse()

    assert "frame-ancestors 'none'" in get("/").headers["Content-Security-Policy"]
    assert get("/", host=f"elsewhere.invalid:{place.port}").status == 403
    assert get("/?websocket=ws://elsewhere.invalid").headers["Location"] == "/"
    for origin in ("http://elsewhere.invalid", "http://127.0.0.1:1", "null", None):
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://{place.netloc}/", origin=origin, proxy=None)


def test_off_loopback_the_address_holds_a_key():
    first, second = Guard("0.0.0.0"), Guard("0.0.0.0")
    assert len(first.path) > 20 and first.path != second.path and Guard("127.0.0.1").path == "/"
