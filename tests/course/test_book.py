"""`linclass --html`. What needs a kernel or Chromium is marked `browser`."""

import re
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup

from linclass.__main__ import main
from linclass._course import pages
from linclass._course.edition import edition
from linclass._course.pages import write_pages
from linclass._course.stamps import read_copy
from linclass.exercises import solution
from tests.course.folders import FIRST, SHIPPED, answer, code, editing, note, released_folder, stub
from tests.course.test_browser import chromium, give_the_user_another_python3


@pytest.fixture(params=["released", "current"])
def course(request, tmp_path):
    if request.param == "released":
        return released_folder(tmp_path)
    main([str(tmp_path), "--no-open"])
    return tmp_path


def write(folder, **notebooks):
    for name, cells in notebooks.items():
        nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / f"{name}.ipynb")
    return [folder / f"{name}.ipynb" for name in notebooks]


def soup(page):
    return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")


def assert_links_lead_somewhere(book):
    soups = {page.name: soup(page) for page in book.glob("*.html")}
    ids = {name: {unquote(tag["id"]) for tag in s.select("[id]")} for name, s in soups.items()}
    for name, page in soups.items():
        for url in (urlsplit(anchor["href"]) for anchor in page.select("a[href]")):
            assert url.scheme or unquote(url.fragment) in {"", *ids[url.path or name]}, (name, url)


def test_an_instructors_edits_appear_and_their_answers_do_not(course):
    with editing(course / FIRST) as cells:
        cells[0].source += "\n\nSHOWN 1"
        cells[1:1] = [note("SHOWN 2"), code("print('SHOWN 3')")]
        next(c for c in cells[3:] if c.cell_type == "code").source += "\none_hot_rank = SECRET"
        answer(cells, "one_hot_rank", "one_hot_rank = SECRET", "correct")
        i = stub(cells, "crossing_age")
        cells[i + 1].source += "  # SECRET"
        cells[i + 2 : i + 2] = [
            *(note("It is SECRET"), note("SHOWN 4", tags=["book"]), code("import week_3")),
            *(note("A question"), code("near = SECRET"), code('check("near", near)')),
        ]
        cells.insert(i + 1, code("SECRET = 1"))
        cells.insert(i, code("def helper(): return SECRET"))
        cells[stub(cells, "inverse_logit")] = code("def inverse_logit(z, base): return SECRET")
        cells += [code("def design_matrix(age, sex): return SECRET"), note("SHOWN 5")]
        cells += [code("def mine(a,\n  b=(1, 2)) -> int:\n    return SECRET")]
        cells += [code("SECRET"), code('check("mine", mine)'), code("mine(SECRET)")]
        cells += [code("it = SECRET"), code("check('odd', it)"), code("check('bare', 4 + SECRET)")]
    cells, withheld = edition(read_copy(course / FIRST))
    text = "\n".join("".join(cell["source"]) for cell in cells)
    assert "SECRET" not in text
    assert re.findall(r"SHOWN (\d)", text) == ["1", "2", "3", "4", "5"]
    assert all(part in text for part in ["one_hot_rank = ...", "import week_3", "A question"])
    assert "def mine(a,\n  b=(1, 2)) -> int:\n    return ..." in text
    assert not re.search(r"^(check|interact)\(", text, re.MULTILINE)
    assert len(withheld) == 9


def test_a_released_notebook_does_not_offer_sliders(tmp_path):
    cells, _ = edition(read_copy(released_folder(tmp_path) / FIRST))
    assert "to get sliders" not in str(cells)


@pytest.fixture
def no_kernel(monkeypatch):
    monkeypatch.setattr(pages, "_run", lambda cells, folder: cells)
    monkeypatch.setattr(pages, "_copy_mathjax", lambda target: None)
    monkeypatch.setattr(pages, "TEACHING", {"glm": pages.TEACHING["glm"]})


def test_links(tmp_path, no_kernel):
    prose = (
        "# 1. A <b> & c\n[two](two.ipynb#Far), [home](README.md), [src](../linclass/glm.py), "
        "[data](../datasets/README.md), [web](https://example.org/two.ipynb), "
        "`sigmoid(x)`, `linclass.glm`, `logit`, `other`"
    )
    imports = code("from linclass.glm import add_intercept\ndef logit(mu):\n    pass")
    hidden = [note("GONE", tags=["live-only"]), note("GONE", tags=["widget-help"])]
    paths = write(tmp_path, one=[note(prose), imports, *hidden], two=[note("## Far")])
    assert write_pages(paths, tmp_path / "html") == 0
    one, two, source = (
        soup(tmp_path / f"html/{name}.html") for name in ("one", "two", "source_glm")
    )
    links = {a.get_text(): a["href"] for a in one.select("main a:not(.anchor-link)")}
    for text, name in [("sigmoid(x)", "sigmoid"), ("add_intercept", "add_intercept")]:
        page, line = links.pop(text).split("#")
        assert page == "source_glm.html"
        assert source.find(id=line).get_text().startswith(f"def {name}(")
    assert links == {
        "two": "two.html#Far",
        "home": "index.html",
        "src": "source_glm.html",
        "web": "https://example.org/two.ipynb",
        "linclass.glm": "source_glm.html",
    }
    assert [a["href"] for a in one.select("nav a")] == ["index.html", "two.html"]
    assert [a.get_text() for a in two.select("nav a")] == ["← 1. A <b> & c"]
    assert "GONE" not in one.get_text()


def test_a_derivation_folds_even_if_it_was_saved_open(tmp_path, no_kernel):
    write_pages(write(tmp_path, one=[code("# Click to open it.\nderive(it)")]), tmp_path / "html")
    assert soup(tmp_path / "html/one.html").details.pre.get_text() == "derive(it)\n"


def test_which_pages_are_overwritten(tmp_path, no_kernel, capsys):
    cut = '<!DOCTYPE html>\n<meta content="" name="viewport"/>\n<title>{}</title><style>'
    old = {
        "empty": "",
        "cut": cut.format("cut"),
        "marked": "<!-- Written by linclass --html, which will overwrite it. -->\r\n",
        "mine": "<!DOCTYPE html><title>mine</title>",
        "exported": cut.format("exported") + "</html>",
    }
    paths = write(tmp_path, **{name: [note("Fresh")] for name in [*old, "malformed"]})
    paths[-1].write_text("{")
    (tmp_path / "html").mkdir()
    for name, text in old.items():
        (tmp_path / f"html/{name}.html").write_text(text)
    assert write_pages(paths, tmp_path / "html") == 1
    kept = [
        name for name in old if "Fresh" not in (tmp_path / f"html/{name}.html").read_text("utf-8")
    ]
    assert kept == ["mine", "exported"]
    mine, exported, malformed = capsys.readouterr().err.splitlines()
    assert all("not written by linclass" in line for line in (mine, exported))
    assert "is not a notebook" in malformed


@pytest.mark.browser
def test_notebooks_run_afresh_in_our_own_python(tmp_path, capsys, monkeypatch):
    for name, value in give_the_user_another_python3(tmp_path / "data").items():
        monkeypatch.setenv(name, value)
    drawing = "import matplotlib.pyplot as plt\nplt.plot([6 * 7])\nprint(6 * 7, '<i>')"
    good = [
        code(drawing, shown="STALE", alt='A "<line>"'),
        code("from ipywidgets import IntSlider\nIntSlider()"),
        code("'folded'", jupyter={"source_hidden": True}),
        code("import week_3\nrain = 'SECRET'"),
        code('check("rain", rain)'),
    ]
    (tmp_path / "week_3.py").write_text(
        "from linclass import exercises\n"
        "@exercises.number('Look up.', within=0.1)\n"
        "def rain():\n    'It is wet.'\n    return 4\n"
    )
    paths = write(tmp_path, good=good, bad=[code("1 / 0")])
    before = paths[0].read_bytes()
    assert write_pages(paths, tmp_path / "html") == 1
    assert "ZeroDivisionError" in capsys.readouterr().err
    page = soup(tmp_path / "html/good.html")
    assert [pre.get_text() for pre in page.select(".output pre")] == ["42 <i>\n", "'folded'"]
    assert page.img["alt"] == 'A "<line>"'
    source, hint, worked = (fold.get_text() for fold in page.select("details"))
    assert ("'folded'" in source, "Look up." in hint, "It is wet." in worked) == (True,) * 3
    assert "SECRET" not in page.get_text()
    assert paths[0].read_bytes() == before
    assert write_pages(paths[:1], tmp_path / "html") == 0


# What reaches past the edge of the screen, other than inside a box that scrolls.
CLIPPED = """[...document.querySelectorAll("main *:not(.MathJax *)")].filter(element => {
    const box = element.getBoundingClientRect();
    let up = element.parentElement;
    while (up && getComputedStyle(up).overflowX != "auto") up = up.parentElement;
    return box.left < 0 || (!up && box.right > innerWidth);
}).map(element => element.outerHTML.slice(0, 100))"""


def assert_reads_offline_on_a_phone(browser, path):
    context = browser.new_context(viewport={"width": 390, "height": 800}, offline=True)
    page, requests = context.new_page(), []
    page.on("requestfailed", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    page.evaluate("new Promise(done => MathJax.Hub.Register.StartupHook('End', () => done()))")
    assert set(requests) <= {"about:blank"}
    errors = ".MathJax_Error, .noError, .merror, mtext[mathcolor=red]"  # the last: an unknown macro
    assert page.locator(errors).count() == 0, path
    page.add_style_tag(content="pre, code, .MathJax, .MathJax * { visibility: hidden !important }")
    prose = page.inner_text("body")
    assert not re.search(r"\$|\\[a-z]+|not attempted", prose), path
    assert page.evaluate(CLIPPED) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    formulas = page.locator(".MathJax").count()
    context.close()
    return formulas


@pytest.mark.browser
def test_a_lesson_offline_on_a_phone(tmp_path):
    main([str(tmp_path), "--no-open"])
    with editing(tmp_path / FIRST) as cells:
        answer(cells, "one_hot_rank", "one_hot_rank = 'SECRET'", "correct")
    assert write_pages([tmp_path / FIRST], tmp_path / "html") == 0
    path = (tmp_path / "html" / FIRST).with_suffix(".html")
    page, cells = soup(path), nbformat.read(SHIPPED / FIRST, 4).cells
    assert "SECRET" not in page.get_text()
    alts = {cell.metadata["alt"] for cell in cells if "alt" in cell.metadata}
    assert {image["alt"] for image in page.select("img")} == alts
    folds = [fold for fold in page.select("details") if fold.summary.get_text() != "Source"]
    assert len(folds) == 2 * sum("exercise" in cell.metadata.get("tags", []) for cell in cells)
    assert any(solution("crossing_age").code.strip() in fold.get_text() for fold in folds)
    assert_links_lead_somewhere(tmp_path / "html")
    with chromium() as browser:
        assert assert_reads_offline_on_a_phone(browser, path) > 50
        assert assert_reads_offline_on_a_phone(browser, path.with_name("index.html")) > 20
        assert_reads_offline_on_a_phone(browser, path.with_name("source_sgd.html"))
