"""A student's first minutes, in a real browser: start, run, move a slider, solve an exercise."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.browser
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture
def url(tmp_path):
    """The address that `linclass` prints, token and all. Jupyter keeps its state in tmp_path."""
    folders = {
        f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    (tmp_path / "CONFIG").mkdir()
    (tmp_path / "CONFIG/jupyter_lab_config.py").write_text(
        "c.LabApp.open_browser = False\n"
        "c.LabApp.news_url = None\n"
        "c.LabApp.extension_manager = 'readonly'\n"
        "c.LabApp.check_for_updates_class = 'jupyterlab.NeverCheckForUpdate'\n"
    )
    log = tmp_path / "log"
    with log.open("w") as output:
        command = [sys.executable, "-m", "linclass", str(tmp_path / "course")]
        server = subprocess.Popen(command, env=os.environ | folders, stdout=output, stderr=output)
    try:
        for _ in range(600):
            if found := re.search(r"http://127\.0\.0\.1:\d+/\S*token=\w+", log.read_text()):
                break
            time.sleep(0.1)
        assert found, log.read_text()
        yield found[0]
    finally:
        server.terminate()
        server.wait(30)


def test_first_notebook(url):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1300, "height": 16_000})  # every cell in view
        page.goto(url)
        expect(page.locator(".jp-Notebook h1")).to_contain_text("A line is not a probability")
        expect(page.locator("#jp-main-statusbar")).to_contain_text("| Idle")

        stub = page.locator(".cm-content", has_text="one_hot_rank = ...")
        stub.click()
        page.keyboard.press("Control+A")
        page.keyboard.type("one_hot_rank = 5")
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()

        figure = page.locator(".widget-output img")
        expect(figure).to_be_visible()
        expect(page.locator(".jp-OutputArea-output", has_text="correct: Well done")).to_have_count(
            1
        )
        before = figure.get_attribute("src")
        page.locator(".noUi-handle").first.press("ArrowRight")
        expect(figure).to_have_attribute("src", re.compile(f"^(?!{re.escape(before[:3000])})"))

        assert page.locator("mjx-container").count() > 50
        assert page.locator("mjx-merror, [data-mime-type$='stderr']").count() == 0
        browser.close()
