"""The links of a page: to other files of the project, and from names to the API reference."""

from __future__ import annotations

import posixpath
import re
from functools import cache
from urllib.parse import quote, unquote

from turbohtml import Element, Node

from linclass._course.site import reference


def link_files(body: Element, page: str, addresses: dict[str, str]) -> None:
    """A link to ../docs/api.md leads to api.html. One to a file that has no page becomes text."""
    own_file = next((file for file in addresses if addresses[file] == page), "")
    for anchor in body.select("a[href]"):
        path, mark, place = (anchor.attr("href") or "").partition("#")
        path = path.partition("?")[0]
        if re.match(r"[\w+.-]+:|//", path) or not path or path.endswith(".html"):  # not our file
            continue
        file = posixpath.normpath(posixpath.join(posixpath.dirname(own_file), unquote(path)))
        if file in addresses:
            anchor.attrs["href"] = f"{quote(addresses[file])}.html{mark}{place}"
        else:
            anchor.unwrap()


def name_headings(body: Element) -> None:
    """Links may call the heading "Why not?" #Why-not? as in Jupyter, or #why-not as on GitHub."""
    taken = {element.attr("id") for element in body.select("[id]")}
    for heading in body.select("h1, h2, h3, h4"):
        in_jupyter = heading.text.removesuffix("¶").translate(str.maketrans(" ‘’“”", "-''\"\""))
        on_github = re.sub(r"[^\w-]", "", in_jupyter.lower())
        for name in sorted({in_jupyter, on_github} - taken):
            heading.insert_before(Element("span", {"id": name}))
            taken.add(name)


def link_names(body: Element) -> None:
    """Link the library's names in the prose and in imports, unless the page has its own."""
    code = "".join(block.text for block in body.select(".cell_input"))
    own_names = re.findall(r"^(?:def )?(\w+)(?: =|\(.*:$)", code, re.MULTILINE)
    names: list[tuple[Node, str]] = [
        (element, element.text) for element in body.select("code:not(pre *, a *)")
    ]
    for module in body.select(".cell_input .nn"):  # Pygments' class for an imported module
        for token in module.next_siblings:
            if "\n" in token.text:
                break
            names.append((token, f"{module.text}.{token.text}"))
    for element, text in names:
        name = re.sub(r"\(.*\)$", "", text)
        if name in _targets() and name not in own_names:
            element.wrap(Element("a", {"href": _targets()[name], "class": "name"}))


@cache
def _targets() -> dict[str, str]:
    """Where `glm`, `glm.py`, `sigmoid` and `glm.sigmoid` lead, with or without `linclass.`."""
    targets = {}
    for full, module in reference.modules().items():
        page, short = f"{reference.api_page(full)}.html", full.removeprefix("linclass.")
        if module.__name__ != "linclass":  # which is also the name of the command
            targets[full] = targets[short] = page
        source = f"{reference.source_page(full)}.html"
        targets[f"{short}.py"] = targets[f"linclass/{short}.py"] = source
        for name in module.__all__:
            for spelling in (name, f"{short}.{name}", f"{full}.{name}"):
                targets[spelling] = f"{page}#{full}.{name}"
    return targets
