"""`linclass --html`. A build takes seconds, so each test here asks much of one."""

import re
import subprocess
import sys
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup

from linclass.__main__ import main
from linclass._course.site import reference
from linclass._course.site.building import write_site
from linclass.exercises import solution
from tests.course.folders import FIRST, NAMES, SHIPPED, answer, code, editing, note
from tests.course.test_browser import chromium, give_the_user_another_python3

pytestmark = pytest.mark.browser


def soup(page):
    return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")


def assert_links_lead_somewhere(site):
    texts = {page.name: page.read_text(encoding="utf-8") for page in site.glob("*.html")}
    ids = {name: set(re.findall(r' id="(.*?)"', text)) for name, text in texts.items()}
    for name, text in texts.items():
        for address in re.findall(r'<\w[^<>]* (?:href|src)="(.*?)"', text):
            url = urlsplit(address)
            file = unquote(url.path) or name
            if not url.scheme:
                assert (site / file).is_file(), (name, address)
                assert not url.fragment or unquote(url.fragment) in ids[file], (name, address)


def test_the_whole_site(tmp_path):
    main([str(tmp_path), "--no-open"])
    with editing(tmp_path / FIRST) as cells:
        answer(cells, "one_hot_rank", "one_hot_rank = 'SECRET'", "correct")
    with (tmp_path / "README.md").open("a") as syllabus:
        syllabus.write("\nWe meet in room 101.\n")
    (tmp_path / "html/_images").mkdir(parents=True)
    (tmp_path / f"html/_images/{'0' * 64}.png").write_text("An earlier build's SECRET")
    command = [sys.executable, "-m", "linclass", tmp_path, "--html"]
    built = subprocess.run(command, capture_output=True, text=True)
    assert (built.returncode, built.stderr) == (0, "")  # so Sphinx's warnings are errors
    assert "being run" not in built.stdout

    site = tmp_path / "html"
    assert not any(b"SECRET" in file.read_bytes() for file in site.rglob("*.*"))
    assert "We meet in room 101." in soup(site / "index.html").get_text()
    assert_links_lead_somewhere(site)
    assert_lessons_are_whole(site)
    assert_names_link_to_their_source(site)
    with chromium() as browser:
        for width in (390, 1280):
            context = browser.new_context(viewport={"width": width, "height": 800}, offline=True)
            page, problems = context.new_page(), []
            page.on("requestfailed", lambda r, to=problems: to.append(f"{r.failure} {r.url}"))
            page.on("pageerror", lambda error, to=problems: to.append(error))
            for path in sorted(site.glob("*.html")):
                if not path.name.startswith("source_") or path.stem == "source_sgd":
                    assert_reads_well(page, path, width)
            use_the_controls(page, site, width)
            assert problems == []


@pytest.mark.parametrize("signal", ["SIGINT", "SIGTERM"])
def test_stopping_while_a_notebook_runs(signal, tmp_path):
    stop = f"import os, signal, time\nos.kill(os.getppid(), signal.{signal})\ntime.sleep(60)"
    nbformat.write(nbformat.v4.new_notebook(cells=[code(stop)]), tmp_path / FIRST)
    command = [sys.executable, "-m", "linclass", tmp_path, "--html"]
    stopped = subprocess.run(command, capture_output=True, text=True)
    assert stopped.returncode == 130
    assert "Traceback" not in stopped.stderr


def assert_lessons_are_whole(site):
    for name in NAMES:
        page = soup((site / name).with_suffix(".html"))
        cells = nbformat.read(SHIPPED / name, 4).cells
        alts = {cell.metadata["alt"] for cell in cells if "alt" in cell.metadata}
        assert {image["alt"] for image in page.select("article img")} == alts
        stubs = [cell for cell in cells if "exercise" in cell.metadata.get("tags", [])]
        folds = [
            [s.text for s in box.select(".help > summary")] for box in page.select(".exercise")
        ]
        assert folds == [["Hint", "Solution"]] * len(stubs)
        assert page.select_one("a.download")["href"] == f"_downloads/{name}"
        assert "# Click to open" not in page.get_text()
    first = soup((site / FIRST).with_suffix(".html"))
    assert any(solution("crossing_age").code.strip() in f.get_text() for f in first.select(".help"))


def assert_names_link_to_their_source(site):
    for module_name, module in reference.modules().items():
        page = soup(site / f"{reference.api_page(module_name)}.html")
        for name in module.__all__:
            entry = page.find(id=f"{module_name}.{name}")
            file, line = entry.select_one("a.reference")["href"].split("#")
            listing = (site / file).read_text(encoding="utf-8").partition(f'id="{line}"')[2]
            opening = re.sub("<.*?>", " ", "\n".join(listing.split("\n")[:2]))
            assert re.search(rf"\b{name}\b", opening), name


# What reaches past the edge of the screen, other than inside a box that scrolls.
CLIPPED = """[...document.querySelectorAll("article *:not(math *, pre *)")].filter(element => {
    if (element.getBoundingClientRect().right <= innerWidth) return false;
    let up = element.parentElement;
    while (up.tagName != "ARTICLE" && getComputedStyle(up).overflowX != "auto") up = up.parentNode;
    return up.tagName == "ARTICLE";
}).map(element => element.outerHTML.slice(0, 100))"""
# For each reason in a chain, whether it is under the formula before it.
UNDER = """[...document.querySelectorAll(":not(.reason):has(math) ~ .reason")].map(reason => {
    const formula = [...reason.parentNode.querySelectorAll(":scope > :not(.reason) math")].pop();
    return reason.getBoundingClientRect().top >= formula.getBoundingClientRect().bottom - 8;
})"""


def assert_reads_well(page, path, width):
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    page.evaluate("document.fonts.ready")
    assert page.evaluate("document.documentElement.scrollWidth") <= width, path
    assert page.evaluate(CLIPPED) == [], path
    under = set(page.evaluate(UNDER))
    assert under <= {width == 390}, path
    assert under or path.stem != "index"
    page.add_style_tag(content="pre, code { display: none }")
    if path.name[0].isdigit():
        assert not re.search(r"\$|\\[a-z]+|\[\d+pt\]|not attempted", page.inner_text("article")), (
            path
        )


def use_the_controls(page, site, width):
    def ground():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.goto((site / "index.html").as_uri())
    page.locator("a.next-page").click()
    page.wait_for_url("**/" + FIRST.replace(".ipynb", ".html"))
    assert (
        page.evaluate("document.fonts.load('1em \"STIX Math\"').then(fonts => fonts.length)") == 1
    )
    assert page.locator(".toc-tree a").count() > 3

    with page.expect_download() as download:
        page.locator("a.download").click()
    assert download.value.suggested_filename == FIRST
    assert download.value.path().read_bytes() == (site / "_downloads" / FIRST).read_bytes()

    box = page.locator(".exercise").first
    assert not box.locator(".help p").first.is_visible()
    box.get_by_text("Hint", exact=True).click()
    assert box.locator(".help p").first.is_visible()
    page.evaluate("addEventListener('copy', () => window.copied = String(getSelection()))")
    box.locator(".tag_exercise .copybtn").click()
    assert (
        page.evaluate("window.copied").strip()
        == box.locator(".tag_exercise pre").inner_text().strip()
    )

    light = ground()
    page.locator(".theme-toggle:visible").click()
    assert ground() != light

    if width == 390:
        page.locator("label.nav-overlay-icon").click()
    page.locator(".sidebar-search").fill("penguins")
    page.keyboard.press("Enter")
    for found in ("07_softmax_regression.html", "api_datasets.html"):
        page.locator(f"ul.search a[href^='{found}']").first.wait_for()


def test_an_instructors_own_notebooks(tmp_path, capsys, monkeypatch):
    for name, value in give_the_user_another_python3(tmp_path / "data").items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    (tmp_path / "private.txt").write_text("SECRET")
    (tmp_path / "my plan.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    (tmp_path / "week_3.py").write_text(
        "from linclass import exercises\n"
        "@exercises.number('Look up.', within=0.1)\n"
        "def rain():\n    'It is wet.'\n    return 4\n"
    )
    pasted = note("![pasted](attachment:a.png) ![plan](my%20plan.svg)")
    pasted.attachments = {"a.png": {"image/png": "AAAA"}}
    texts = ["<script>alert(1)</script>", "% of a<b and c>d", "{sub}", "+++", "(here)="]
    typed = "![plan](my%20plan.svg)"
    good = [
        note("# 1. A <b> & c"),
        note(
            "[two](two.ipynb#Far-away), [home](README.md), [src](../linclass/glm.py), "
            "[rules](../docs/api.md#limits), [gone](../LICENSE), "
            "[web](https://example.org/two.ipynb), "
            "`sigmoid(x)`, `linclass.glm`, `logit`, `other`, H<sub>2</sub>O"
        ),
        note("---\n" + "\n\n".join(texts) + f"\n\n```{{include}} {tmp_path}/private.txt\n```"),
        note(f"```\t{{raw}} html\n<script></script>\n```\n\nType ```{{r}}``` and `{typed}`"),
        note('<a href="javascript:alert(1)">run</a> <a href="http://[your-host]/">host</a>'),
        pasted,
        note("SECRET", tags=["live-only"]),
        code("from linclass.glm import add_intercept\ndef logit(mu):\n    pass"),
        code(
            "import matplotlib.pyplot as plt\nplt.plot([6 * 7])\nprint(6 * 7, '<i>')",
            shown="STALE",
            alt='A "<line>"',
        ),
        code("from ipywidgets import IntSlider\nIntSlider()"),
        code("# Click to open: says <hello>\n'folded'"),
        note("**Exercise.** How wet?"),
        code("import week_3\nrain = 'SECRET'"),
        code('check("rain", rain)'),
    ]
    cut = '<!DOCTYPE html>\n<meta content="" name="viewport"/>\n<title>{}</title><style>'
    marked = "Old<!-- Written by linclass --html, which will overwrite it. -->\r\n"
    old = {"empty": "", "cut": cut.format("cut"), "marked": marked}
    kept = {
        "mine": "<title>mine</title>",
        "exported": cut.format("exported") + "</html>",
        "bad": marked,
    }
    notebooks = {name: [note("Fresh")] for name in [*old, *kept, "malformed", "a <i> *b*"]}
    notebooks |= {"good": good, "two": [note("## Far away")], "bad": [code("1 / 0")]}
    paths = [tmp_path / f"{name}.ipynb" for name in notebooks]
    for path, cells in zip(paths, notebooks.values(), strict=True):
        nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    (tmp_path / "malformed.ipynb").write_text("{")
    site, before = tmp_path / "html", [path.read_bytes() for path in paths]
    site.mkdir()
    for name, text in (old | kept).items():
        (site / f"{name}.html").write_bytes(text.encode())

    assert write_site(paths, site) == 1
    said, complaints = capsys.readouterr()
    assert said.count("being run") == 2
    assert "ZeroDivisionError" in complaints and "is not a notebook" in complaints
    assert complaints.count("not written by linclass") == 2
    assert "WARNING" not in complaints
    assert [path.read_bytes() for path in paths] == before
    assert all("Fresh" in soup(site / f"{name}.html").get_text() for name in old)
    assert {name: (site / f"{name}.html").read_bytes().decode() for name in kept} == kept
    assert not any(b"SECRET" in file.read_bytes() for file in site.rglob("*.*"))

    page = soup(site / "good.html")
    sidebar = [a.get_text() for a in page.select(".sidebar-tree a")]
    assert {"1. A <b> & c", "a <i> *b*"} <= set(sidebar)
    page = page.article
    assert all(text in page.get_text() for text in texts)
    assert f"Type {{r}} and {typed}" in page.get_text()
    assert (page.script, page.sub.get_text()) == (None, "2")
    assert [pre.get_text() for pre in page.select(".output pre")] == ["42 <i>\n", "'folded'\n"]
    images = {image["alt"]: image["src"] for image in page.select("img")}
    assert images['A "<line>"'].startswith("_images/")
    assert images["pasted"] == "data:image/png;base64,AAAA"
    assert images["plan"].startswith("data:image/svg+xml;base64,")
    assert page.select_one(".folded").get_text().split() == ["Code:", "says", "<hello>", "'folded'"]
    exercise = " ".join(page.select_one(".exercise").get_text().split())
    assert re.match(
        r"Exercise. How wet\? import week_3 rain = ... HintLook up. Solution.*It is wet", exercise
    )
    assert {a.get_text(): a["href"] for a in page.select("p a:not(:has(img)), pre a")} == {
        "two": "two.html#Far-away",
        "home": "index.html",
        "src": "source_glm.html",
        "rules": "api.html#limits",
        "web": "https://example.org/two.ipynb",
        "host": "http://[your-host]/",
        "sigmoid(x)": "api_glm.html#linclass.glm.sigmoid",
        "linclass.glm": "api_glm.html",
        "add_intercept": "api_glm.html#linclass.glm.add_intercept",
    }
    assert soup(site / "two.html").find(id="Far-away")
