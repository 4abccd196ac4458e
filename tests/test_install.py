"""Installed outside the checkout, the package finds its data and its notebooks."""

import subprocess
from pathlib import Path

import pytest

from tests.course.folders import NAMES, released_folder
from tests.course.test_site import assert_links_lead_somewhere

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed(source, tmp_path):
    def run(*command):
        return subprocess.run(
            command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    if source == "wheel":
        run("uv", "build", "--out-dir", "dist", ROOT)  # builds the wheel from the sdist
        url = next((tmp_path / "dist").glob("*.whl")).as_uri()
    else:
        url = f"git+{ROOT.as_uri()}"
    run("uv", "venv", "env")
    run("uv", "pip", "install", "--python", "env", f"linclass[course] @ {url}")

    code = "import linclass; print(linclass.__file__, linclass.datasets.spam())"
    assert str(tmp_path) in run("env/bin/python", "-c", code)
    released_folder(tmp_path).rename(tmp_path / "my course")
    assert "updated" in run("env/bin/linclass", "my course", "--update")
    assert list(tmp_path.glob("env/**/linclass/_course/jupyter/kernels/python3/kernel.json"))
    if source == "wheel":  # the slow part, which need not be done twice
        assert f"[{len(NAMES)}/{len(NAMES)}]" in run("env/bin/linclass", "my course", "--html")
        pages = sorted((tmp_path / "my course/html").glob("[0-9]*.html"))
        assert [page.stem for page in pages] == [Path(name).stem for name in NAMES]
        assert "a man of 60: 1.024" in pages[0].read_text(encoding="utf-8")
        assert_links_lead_somewhere(pages[0].parent)
