"""Tables, as text for a terminal and as HTML for a notebook."""

from collections.abc import Container, Sequence
from typing import NamedTuple

# Jupyter would typeset whatever stands between two dollar signs.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


class Table(NamedTuple):
    """Rows of plain text. The columns whose headings are in `figures` are aligned to the right."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    figures: Container[str] = ()

    def text(self) -> str:
        lines = [self.headings, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(self._text_line(cells, widths) for cells in lines)

    def html(self) -> str:
        head = self._html_row("th", self.headings)
        body = "\n".join(self._html_row("td", cells) for cells in self.rows)
        return f'<table class="{_NO_MATHS}"><thead>{head}</thead><tbody>{body}</tbody></table>'

    def _text_line(self, cells: Sequence[str], widths: list[int]) -> str:
        padded = [
            cell.rjust(width) if heading in self.figures else cell.ljust(width)
            for heading, cell, width in zip(self.headings, cells, widths, strict=True)
        ]
        return "  ".join(padded).rstrip()

    def _html_row(self, tag: str, cells: Sequence[str]) -> str:
        from html import escape  # slow to import, and only a notebook needs it

        row = ""
        for heading, cell in zip(self.headings, cells, strict=True):
            side = "right" if heading in self.figures else "left"
            row += f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>'
        return f"<tr>{row}</tr>"
