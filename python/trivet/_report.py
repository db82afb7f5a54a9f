"""A profile as a web page."""

from collections.abc import Mapping

from numpy.typing import ArrayLike

from trivet import _native
from trivet._program import Program, expect_program
from trivet._verify import Progress, Verification


def html_report(
    program: Program,
    inputs: Mapping[str, ArrayLike] | None = None,
    *,
    title: str = "Model",
    verification: Verification | None = None,
    entry_point: str | None = None,
    threads: int = 0,
    runs: int = 0,
    progress: Progress | None = None,
) -> str:
    """Profiles the program, and gives one page that needs no other file and no network.

    It has the graph, a roofline plot, the arena over time and a table of the nodes, with the errors
    of a `verification` of the same program. Inputs that are missing are made up. By default there
    are as many `runs` as fit in a second.
    """
    checked = verification._found if verification else None
    native = expect_program(program)
    return _native.report(
        native, inputs or {}, title, entry_point, threads, runs, checked, progress
    )
