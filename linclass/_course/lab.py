"""Start JupyterLab on a course folder."""

from __future__ import annotations

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

# Its kernel "python3" is whichever Python runs Jupyter. Its settings load this module as a server
# extension, render Markdown files on a double click, and let one Ctrl-C stop the server.
_JUPYTER = Path(__file__).with_name("jupyter")
_ADVICE = "LINCLASS_ADVICE"
_ADVICE_DELAY = 3  # seconds: Jupyter's own screenful of messages would push it out of sight
# A kernel inherits this. With the user's own MPLBACKEND, such as Agg, it would show no figures.
INLINE_FIGURES = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}


def open_lab(course: Path, notebook: str, cell_id: str | None, notice: str) -> int:
    address = f"/lab/tree/{quote(notebook)}"
    if cell_id:
        address = f"/at/{quote(cell_id)}{quote(address)}"  # quoted twice, as the redirect unquotes
    command = [
        *(sys.executable, "-m", "jupyterlab"),
        f"--ServerApp.root_dir={course.resolve()}",
        f"--LabApp.default_url={address}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        command.append("--allow-root")
    for paths in ("JUPYTER_PATH", "JUPYTER_CONFIG_PATH"):  # searched before the user's own folders
        os.environ[paths] = os.pathsep.join(filter(None, [str(_JUPYTER), os.environ.get(paths)]))
    advice = f"{notice}{notebook} is open. To stop, save your work and press Ctrl-C here.\n"
    if cell_id:
        advice += "To carry on, click your cell and choose Run > Run All Above Selected Cell.\n"
    os.environ.update(INLINE_FIGURES | {_ADVICE: advice})
    if os.name == "posix":  # Jupyter takes our place, so that Ctrl-C and kill reach it alone
        os.execv(sys.executable, command)
    return subprocess.call(command)


def _load_jupyter_server_extension(server: Any) -> None:
    """Jupyter calls this as it starts."""
    from tornado.ioloop import IOLoop
    from tornado.web import RedirectHandler

    advise = partial(print, f"\n{os.environ.get(_ADVICE, '')}", flush=True)
    IOLoop.current().call_later(_ADVICE_DELAY, advise)
    # /at/ID/... leads to ...#cell-id=ID. Jupyter would print its token after the #, and lose it.
    target = {"url": server.base_url + "lab/tree/{1}#cell-id={0}", "permanent": False}
    route = server.base_url + "at/([^/]+)/lab/tree/(.+)"
    server.web_app.add_handlers(".*$", [(route, RedirectHandler, target)])
