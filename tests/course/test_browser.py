"""A student's first two days, with a real JupyterLab and a real browser."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname, urlopen

import pytest

from linclass.__main__ import main
from tests.course.folders import FIRST, FOURTH, answer, editing

pytestmark = pytest.mark.browser
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
TALL = {"width": 1300, "height": 24_000}  # every cell in view


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


def wait_for(condition):
    for _ in range(900):
        if result := condition():
            return result
        time.sleep(0.1)
    raise TimeoutError


def give_the_user_another_python3(data):
    (data / "kernels/python3").mkdir(parents=True, exist_ok=True)
    spec = {"argv": ["false", "{connection_file}"], "display_name": "Other", "language": "python"}
    (data / "kernels/python3/kernel.json").write_text(json.dumps(spec))
    return {"JUPYTER_DATA_DIR": str(data), "JUPYTER_PREFER_ENV_PATH": "0"}


@contextmanager
def linclass(home):
    """Gives the address sent to the browser, and the one printed. Ends with one Ctrl-C."""
    opened, stand_in, log = home / "opened", home / "browser", home / "log"
    opened.write_text("")
    stand_in.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    stand_in.chmod(0o755)
    (home / "CONFIG").mkdir(exist_ok=True)
    (home / "CONFIG/jupyter_lab_config.py").write_text(
        "c.LabApp.news_url = None\n"
        "c.LabApp.extension_manager = 'readonly'\n"
        "c.LabApp.check_for_updates_class = 'jupyterlab.NeverCheckForUpdate'\n"
    )
    env = os.environ | give_the_user_another_python3(home / "DATA") | {"BROWSER": str(stand_in)}
    env |= {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "RUNTIME")}
    keyboard, terminal = os.openpty()  # at a terminal, Jupyter would ask before stopping
    with log.open("w") as output:
        command = [sys.executable, "-m", "linclass", str(home / "course")]
        server = subprocess.Popen(command, env=env, stdin=terminal, stdout=output, stderr=output)
    try:
        printed = wait_for(lambda: re.search(r"http://127\.0\.0\.1:\S*token=\S+", log.read_text()))
        yield wait_for(opened.read_text).strip(), printed[0]
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == 0
    finally:
        server.terminate()
        server.wait(30)
        os.close(keyboard)
        os.close(terminal)


def choose(page, menu, item):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu").get_by_text(item, exact=True).click()


def test_the_launcher_opens_the_notebook_last_worked_on(tmp_path):
    main([str(tmp_path / "course"), "--no-open"])
    mine = (tmp_path / "course" / FOURTH).rename(tmp_path / "course/my #4 é.ipynb")
    with editing(mine) as cells:
        answer(cells, "risk_ratio", "risk_ratio = 5")
        [cell_id] = [cell.id for cell in cells if cell.source == "risk_ratio = 5"]
    with linclass(tmp_path) as (opened, printed):
        redirect = Path(url2pathname(urlsplit(opened).path)).read_text()
        for address in (re.search('url=(.*?)"', redirect)[1], printed):
            with urlopen(address) as response:
                reached = urlsplit(response.url)
            assert reached.path == "/lab/tree/my%20%234%20%C3%A9.ipynb"
            assert reached.fragment == f"cell-id={cell_id}"
        wait_for(lambda: "Run All Above" in (tmp_path / "log").read_text())


def test_start_stop_and_carry_on(tmp_path, capsys):
    from playwright.sync_api import expect

    saved = tmp_path / "course" / FIRST
    with chromium() as browser:
        with linclass(tmp_path) as (opened, _):
            page = browser.new_page(viewport=TALL)
            page.goto(opened)
            expect(page.locator(".jp-Notebook h1")).to_contain_text("1. ")
            expect(page.locator("#jp-main-statusbar")).to_contain_text("| Idle")

            page.locator(".cm-content", has_text="one_hot_rank = ...").click()
            page.keyboard.press("Control+A")
            page.keyboard.type("one_hot_rank = 5")
            choose(page, "Run", "Run All Cells")
            move_a_slider(page)
            correct = page.locator(".jp-OutputArea-output", has_text=re.compile("^correct:"))
            expect(correct).to_have_count(1)
            assert page.locator("mjx-container").count() > 10
            assert page.locator("mjx-merror, [data-mime-type$='stderr']").count() == 0
            page.keyboard.press("Control+S")
            wait_for(lambda: b"correct:" in saved.read_bytes())

            page.locator(".jp-DirListing-item", has_text="README.md").dblclick()
            expect(page.locator(".jp-MarkdownViewer h1")).to_contain_text("Syllabus")
            page.wait_for_event("response", lambda r: "api/workspaces" in r.url)
            page.close()

        main([str(saved.parent), "--progress"])
        assert re.search(r"solved +one_hot_rank\n", capsys.readouterr().out)

        with linclass(tmp_path) as (opened, _):
            page = browser.new_page(viewport=TALL)
            page.goto(opened)
            expect(page.locator(".jp-Cell.jp-mod-active")).to_contain_text("one_hot_rank = 5")
            expect(page.locator("#jp-main-statusbar")).to_contain_text("| Idle")
            assert page.locator(".noUi-handle").count() == 0

            page.locator(".cm-content", has_text="interact(draw").first.click()
            choose(page, "Run", "Run All Above Selected Cell")
            choose(page, "Run", "Run Selected Cell")
            move_a_slider(page)


def move_a_slider(page):
    from playwright.sync_api import expect

    figure = page.locator(".widget-output img").first
    expect(figure).to_be_visible()
    expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)  # all cells have run
    before = figure.get_attribute("src")

    def is_redrawn():  # Jupyter may move the focus as a run ends, and a key is then lost
        page.locator(".noUi-handle").first.press("ArrowRight")
        page.wait_for_timeout(1000)
        return figure.get_attribute("src") != before

    assert any(is_redrawn() for _ in range(30))
