"""Notebook 3 shows the library's textbook checker, and invites readers to replace one cell."""

import ast
import inspect

from linclass.gradcheck import textbook_check
from tests.notebooks.running import PATHS, read

CODE = [cell.source for cell in read(PATHS[2]) if cell.cell_type == "code"]


def parts(source):
    """A function's arguments, defaults and statements, without its types and docstring."""
    [function] = ast.parse(source).body
    arguments = function.args
    names = [a.arg for a in [*arguments.args, arguments.vararg, *arguments.kwonlyargs]]
    defaults = [ast.unparse(default) for default in arguments.kw_defaults]
    return names, defaults, [ast.unparse(statement) for statement in function.body[1:]]


def test_it_is_the_librarys_code_but_for_the_input_checks():
    [cell] = [source for source in CODE if source.startswith("def textbook_check")]
    names, defaults, (check_of_w, checked_call, *rest) = parts(inspect.getsource(textbook_check))
    call = "gradient(w.copy(), *args)"
    assert check_of_w == "w = finite(w, 'w')"
    assert checked_call == f"claimed = returned({call}, w.shape, 'gradient')"
    assert parts(cell) == (names, defaults, [f"claimed = {call}", *rest])


def test_no_cell_follows_the_one_that_readers_replace():
    assert [source for source in CODE if "propagate" in source] == CODE[-1:]
