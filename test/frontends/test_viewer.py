"""The viewer as a process of its own, in headless Chromium."""

import re
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest
from playwright.sync_api import expect, sync_playwright

from memory_nodes import Planner, upkeep
from memory_nodes.frontends.viewer.server import is_own_page
from test.frontends.command import COMMAND, error
from test.frontends.encoded import encoded_home
from test.home import BACKPACK, BOOK, MUG
from test.scenes import ROOM

ODD = '<img src=x onerror="document.title=1">'
QUIET = ["--disable-background-networking", "--disable-component-update", "--enable-unsafe-swiftshader"]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = encoded_home(tmp_path_factory.mktemp("viewer") / "home.db")
    home.visit([*ROOM, MUG, BOOK])
    home.visit([*ROOM, MUG.shifted(0.25, -0.3, 0), BOOK])
    Planner(home.memory).note(f"{ODD} **dry** it", about=home.the("mug").id)
    # A job in the background hands down that Ctrl-C is ignored.
    options = {
        "stdout": subprocess.PIPE,
        "text": True,
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }
    with subprocess.Popen([COMMAND, "view", home.path, "--port", "0"], **options) as process:
        try:
            yield home, re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
        finally:
            process.send_signal(signal.SIGINT)
            home.memory.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            process.kill()
    assert process.returncode == 0


def test_load_ask_click_slide_and_follow(served):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    (home, url), requests = served, []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.set_viewport_size({"width": 800, "height": 500})
        page.set_default_timeout(120_000)
        page.context.on("request", lambda request: requests.append(request.url))
        page.goto(url)
        expect(page.get_by_text("(latest): 4 objects")).to_be_visible()

        page.locator("form input").first.fill("where is the mug?")
        page.keyboard.press("Enter")
        expect(page.locator("#answer")).to_contain_text("on the table")
        expect(page.locator("#story")).to_contain_text("The mug moved 0.")
        expect(page.locator("#story")).to_contain_text(f"{ODD} **dry** it")
        assert (
            page.evaluate("[...document.querySelectorAll('#story img')].map(i => i.src.slice(0, 15))")
            == ["data:image/jpeg"] * 2
        )

        # The view flies to the mug, so that is what ends up in the middle.
        box = page.locator("canvas").first.bounding_box()
        page.mouse.click(box["x"] + 30, box["y"] + box["height"] - 60)
        expect(page.locator("#story b", has_text="mug")).to_have_count(0)

        def is_hit():
            page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            page.wait_for_timeout(500)
            return page.locator("#story b", has_text="mug").count()

        assert any(is_hit() for _ in range(60))

        home.memory.teach(f"{ODD} 杯", home.the("mug").id)
        home.visit([*ROOM, MUG.shifted(0.25, -0.3, 0), BOOK, BACKPACK])
        expect(page.get_by_text("(latest): 5 objects")).to_be_visible()
        expect(page.locator("#story b")).to_have_text(f"{ODD} 杯")

        page.get_by_role("slider").press("Home")
        expect(page.get_by_text(re.compile(r":\d\d: 4 objects"))).to_be_visible()
        page.get_by_role("button", name="Replay").click()
        expect(page.get_by_text("(latest): 5 objects")).to_be_visible()

        upkeep.forget(home.memory, object_id=home.the("mug").id)
        expect(page.locator("#story, #answer")).to_have_count(0)
        assert page.title() != "1"
    assert [address for address in requests if not address.startswith((url, "data:", "blob:"))] == []


def test_a_second_viewer_on_the_port_is_refused(served):
    home, url = served
    assert "Cannot listen" in error("view", home.path, "--port", url.rpartition(":")[2])


@pytest.mark.parametrize(
    ("origin", "host", "is_own"),
    [
        ("http://127.0.0.1:8080", "127.0.0.1:8080", True),
        ("http://localhost:9000", "localhost:9000", True),
        ("http://[::1]:8080", "[::1]:8080", True),
        ("https://elsewhere.test", "127.0.0.1:8080", False),
        ("http://127.0.0.1:3000", "127.0.0.1:8080", False),
        ("http://rebound.test:8080", "rebound.test:8080", False),
        ("null", "127.0.0.1:8080", False),
    ],
)
def test_only_its_own_page_is_sent_the_memory(origin, host, is_own):
    assert is_own_page({"Origin": origin, "Host": host}, "127.0.0.1") == is_own
