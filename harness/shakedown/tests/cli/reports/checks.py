"""Reads shakedown's reports as their real readers do. Usage: checks.py CHECK, in a project's folder."""

import contextlib
import json
import os
import pathlib
import pty
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

PATIENCE_MS = 120_000


@contextlib.contextmanager
def browse(name):
    """The page in headless Chromium. It must request nothing, and break no rule of its policy."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "chromium is missing: run scripts/setup --tests"
    address = pathlib.Path(name).resolve().as_uri()
    requests, complaints = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium,
            chromium_sandbox=os.geteuid() != 0,
            args=["--disable-gpu", "--disable-quic"],
        )
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(address)
        yield page
        assert (requests, complaints) == ([address], []), (requests, complaints)


def shown(page):
    return page.locator("body").inner_text()


def grid():
    with browse("r.html") as page:
        totals = page.locator("nav a").all_inner_texts()
        assert totals == ["1 failed", "1 known", "7 skipped", "2 passed"], totals
        rows = [
            [" ".join(text.split()) for text in row.locator("th, td").all_inner_texts()]
            for row in page.locator("tr").all()
        ]
        assert rows == [
            ["fault", "prog", "größe"],
            ["read-only-dir", "✗crash !known vague-error ✓clear-error", ""],
            ["gpu-busy", "", "–skipped ×6"],
            ["no-gpu", "–skipped", ""],
            ["missing-nvcc + read-only-dir", "✓clear-error", ""],
        ], rows

        details = [
            "error 30",
            "read-only-dir: 1 hit; first prog: openat",
            "fall_over at",
            "shakedown run --gpu=virtual s.yaml --exact --name=careless",
        ]
        assert not any(detail in shown(page) for detail in details[1:])
        page.locator("a.cell", has_text="crash").click()
        panel = page.get_by_role("region", name="prog under read-only-dir")
        assert all(detail in panel.inner_text() for detail in details), shown(page)
        panel.get_by_role("link", name="Close").click()
        panel.wait_for(state="hidden")

        # Closing gave the focus back to the cell.
        for key in ["Tab", "Tab", "Tab", "Enter"]:
            page.keyboard.press(key)
        page.get_by_text("missing-nvcc: never met").wait_for()
        for key in ["Tab", "Enter"]:
            page.keyboard.press(key)
        page.get_by_text("missing-nvcc: never met").wait_for(state="hidden")

        # The list leads into a result that starts folded, and its long name breaks no layout.
        page.locator("aside a", has_text="[N=6]").click()
        page.locator("pre.replay", has_text="[N=6]").wait_for()
        assert page.locator("pre.replay", has_text="[N=5]").is_hidden()
        assert page.locator("html, aside, .panel").evaluate_all(
            "all => all.every(box => box.scrollWidth <= box.clientWidth)"
        )

        background = "getComputedStyle(document.body).backgroundColor"
        light = page.evaluate(background)
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(background) != light


def text():
    from markdown_it import MarkdownIt

    lines = pathlib.Path("lines").read_bytes().decode(errors="replace").split("\n")
    intact = [lines[0], lines[2], lines[4], lines[7]]
    spelled_out = [r"\u{1b}]0;m\u{7}", r"\u{202e}p\u{2066}q\u{2028}\u{ffff}"]

    def holds_all(text):
        for part in intact + spelled_out:
            assert part in text, (part, text)
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\u2066]", text), text

    output = json.loads(pathlib.Path("r.json").read_text())["scenarios"][0]["output"]
    assert all(line in output for line in [*intact, lines[6]]), output
    holds_all(ElementTree.parse("r.xml").findtext(".//system-out"))

    with browse("r.html") as page:
        page.locator("a.cell").click()
        holds_all(page.locator("dt:text-is('Output') + dd").inner_text())
        assert page.locator("thead th").last.inner_text() == "<img src=e>"
        assert page.locator("script, img").count() == 0
        assert page.title() == "shakedown: 0 passed, 1 failed"
        policy = page.locator("meta[http-equiv]").get_attribute("content")
        assert policy.startswith("default-src 'none';") and "script" not in policy

        markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
        page.set_content(markdown.render(pathlib.Path("summary.md").read_text()))
        page.locator("summary").click()
        holds_all(page.locator("pre").inner_text())
        assert page.locator("script, img, a, strong, em, pre code").count() == 0


def on_a_terminal(**variables):
    env = {"PATH": os.environ["PATH"], "TERM": "xterm", **variables}
    ours, theirs = pty.openpty()
    command = ["shakedown", "run", "--gpu=virtual", "s.yaml"]
    with subprocess.Popen(command, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        screen = b""
        with contextlib.suppress(OSError):  # How a terminal says that it was closed.
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    assert b"1 passed, 1 failed" in screen, screen
    return screen.decode()


def terminal():
    for variables, has_progress, has_colour in [
        ({}, True, True),
        ({"NO_COLOR": "1"}, True, False),
        ({"CI": "true"}, False, True),
        ({"TERM": "dumb"}, False, False),
    ]:
        screen = on_a_terminal(**variables)
        progress = re.search(r"Running \[.*\] \d/3", screen)
        colour = re.search(r"\x1b\[[\d;]+m", screen)
        assert (bool(progress), bool(colour)) == (has_progress, has_colour), variables
        assert "Running" not in screen.split("Summary")[1]

    command = ["shakedown", "run", "--gpu=virtual", "s.yaml"]
    env = {"PATH": os.environ["PATH"], "TERM": "xterm", "CI": "true"}
    piped = subprocess.run(command, env=env, capture_output=True, check=False)
    assert b"Summary" in piped.stdout and not piped.stderr
    assert not re.search(b"[\x1b\r]", piped.stdout)


if __name__ == "__main__":
    {"grid": grid, "text": text, "terminal": terminal}[sys.argv[1]]()
