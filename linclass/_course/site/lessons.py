"""Turn a notebook into two: one for Sphinx to make a page of, and one to download."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from linclass import exercises
from linclass._course.cells import Json, Unreadable, encode
from linclass._course.lab import INLINE_FIGURES
from linclass._course.site import markdown
from linclass._course.site.edition import Part, edition
from linclass._course.stamps import Copy, read_copy, shipped_copy

_PYTHON = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
# An instructor's own exercises are known only in the kernel that runs their lesson.
_ASK_FOR_HELP = """{imports}
from linclass.exercises import hint as _hint, solution as _solution
display(_hint({name!r}), _solution({name!r}))"""


class LessonFailed(Exception):
    """A notebook cannot be read, or cannot be run."""


def write_lesson(path: Path, sources: Path, downloads: Path) -> None:
    try:
        copy = read_copy(path)
    except Unreadable as problem:
        raise LessonFailed(f"{problem}.") from None
    parts, withheld = edition(copy)
    for cell in withheld:
        print(f'    left out as an answer (tag it "book" to keep it): {cell.opening}')
    outputs = _outputs(parts, copy, path.parent)

    page: list[Any] = []
    download: list[Json] = []
    for part, shown in zip(parts, outputs, strict=True):
        if part.is_on_page:
            page += _for_page(part, shown, path.parent)
        download.append(_for_download(part, shown, len(download)))
    if not any(cell.source.startswith("# ") for cell in page if cell.cell_type == "markdown"):
        page.insert(0, new_markdown_cell(f"# {markdown.as_text(path.stem)}"))
    (sources / path.name).write_bytes(encode(new_notebook(metadata=_PYTHON) | {"cells": page}))
    stamp = {"linclass": copy.stamp.stored()} if copy.stamp else {}
    notebook = new_notebook(metadata=_PYTHON | stamp) | {"cells": download}
    downloads.mkdir(parents=True, exist_ok=True)
    (downloads / path.name).write_bytes(encode(notebook))
    script = f"saveNotebook({json.dumps(encode(notebook).decode())});"  # site.js says why
    (downloads / f"{path.name}.js").write_text(script, encoding="utf-8")


def _outputs(parts: list[Part], copy: Copy, folder: Path) -> list[list[Json]]:
    """For each part. They are never those saved in the owner's copy, which may show answers."""
    own = copy.own_exercises().values()
    code = [_code_to_run(part, part.exercise in own) for part in parts]
    installed = shipped_copy(copy.stamp.notebook) if copy.stamp else None
    ours = [part.cell for part in edition(installed)[0] if part.is_run] if installed else []
    if [source for source in code if source] == [cell.source for cell in ours]:
        stored = iter(ours)
        return [next(stored).json["outputs"] if source else [] for source in code]

    print("    its code has changed, so it is being run ...", flush=True)
    start = time.perf_counter()
    cells = [
        new_code_cell(source, metadata={"tags": sorted(part.cell.tags - {"skip-execution"})})
        for part, source in zip(parts, code, strict=True)
    ]
    cells = _run(cells, folder)
    print(f"    that took {time.perf_counter() - start:.0f} s", flush=True)
    return [cell.outputs for cell in cells]


def _code_to_run(part: Part, is_own_exercise: bool) -> str:
    if is_own_exercise:
        return _ASK_FOR_HELP.format(imports="\n".join(part.cell.imports), name=part.exercise)
    return part.cell.source if part.is_run else ""


def _run(cells: list[Any], folder: Path) -> list[Any]:
    client = NotebookClient(
        new_notebook(cells=cells),
        kernel_name="python3",
        kernel_manager_class=_OwnKernel,
        timeout=None,
        coalesce_streams=True,
        extra_arguments=["--log-level=ERROR"],  # keeps the kernel's notices out of the progress
    )
    try:
        return list(client.execute(cwd=str(folder), env=os.environ | INLINE_FIGURES).cells)
    except (CellExecutionError, RuntimeError) as error:  # the second if the kernel dies
        raise LessonFailed(error) from None
    except AssertionError:  # nbclient catches Ctrl-C and kill, stops the kernel, and ends like this
        raise KeyboardInterrupt from None


class _OwnKernel(AsyncKernelManager):
    """A kernel of this very Python, whatever kernels the user has installed."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def _for_page(part: Part, outputs: list[Json], folder: Path) -> list[Any]:
    """A cell's tags become classes in the page, by which finishing.py knows it."""
    cell, metadata = part.cell, part.cell.json["metadata"]
    if cell.kind == "markdown":
        attachments = cell.json.get("attachments", {})
        return [new_markdown_cell(markdown.for_sphinx(cell.source, folder, attachments))]
    if cell.kind != "code":
        return []
    if part.exercise:
        stub = new_code_cell(cell.source, metadata={"tags": ["exercise"]})
        return [stub, new_markdown_cell(markdown.for_sphinx(_help(part.exercise, outputs), folder))]
    is_hidden = metadata.get("jupyter", {}).get("source_hidden")
    is_folded = is_hidden or cell.source.startswith("# Click to open")
    shown = new_code_cell(cell.source, metadata={"tags": ["folded"] if is_folded else []})
    alt = str(metadata.get("alt", "The figure that this code draws."))
    shown.metadata.mystnb = {"image": {"alt": alt}}
    for output in nbformat.from_dict(outputs):
        data = output.get("data", {})
        if "text/markdown" in data:
            data["text/markdown"] = markdown.for_sphinx("".join(data["text/markdown"]), folder)
        if "application/vnd.jupyter.widget-view+json" not in data:  # a widget needs a kernel
            shown.outputs.append(output)
    return [shown]


def _help(name: str, outputs: list[Json]) -> str:
    """The hint and the solution, folded. For an instructor's exercise they are in `outputs`."""
    if outputs:
        hint, solution = (output["data"]["text/markdown"] for output in outputs[-2:])
    else:
        hint = exercises.hint(name)._repr_markdown_()
        solution = exercises.solution(name)._repr_markdown_()
    return "\n\n".join(
        f'<details class="help"><summary>{label}</summary>\n\n{text}\n\n</details>'
        for label, text in [("Hint", hint), ("Solution", solution)]
    )


def _for_download(part: Part, outputs: list[Json], place: int) -> Json:
    """Like a fresh copy, it has no execution counts."""
    cell = part.cell.json | {"id": f"site-{place}"}  # unlike any id in its stamp
    if part.cell.kind == "code":
        cell |= {"execution_count": None, "outputs": [] if part.exercise else outputs}
    return cell
