"""Tables in a pipe and in a terminal."""

import sys

import pytest
from rich.cells import cell_len

from memory_nodes.frontends.terminal import _table

ROWS = [("a1", "杯子 [bold]", "on the table"), ("b2", "mug", "far away " * 30 + "end")]


def test_a_pipe_gets_one_aligned_line_for_each_row(capsys):
    _table(("Id", "Label", "Place"), ROWS)
    heading, _, first, second = capsys.readouterr().out.splitlines()
    assert all(cell in line for row, line in zip(ROWS, (first, second), strict=True) for cell in row)
    assert cell_len(first[: first.index("on the")]) == second.index("far") == heading.index("Place")


@pytest.mark.parametrize("columns", [50, 400])
def test_a_terminal_gets_every_word_within_its_width(capsys, monkeypatch, columns):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    _table(("Id", "Label", "Place"), ROWS)
    text = capsys.readouterr().out
    assert max(map(cell_len, text.splitlines())) <= columns
    assert (text.count("away"), text.count("[bold]")) == (30, 1)
