"""Results that show themselves, as text in a terminal and as tables in a notebook."""

import textwrap
from abc import ABC, abstractmethod
from html import escape

import pandas as pd


class Displayed(ABC):
    @property
    @abstractmethod
    def summary(self) -> str: ...

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """What a reader should see, by title. Every cell is text."""

    def __repr__(self) -> str:
        parts = [textwrap.fill(printable(self.summary), 100, break_on_hyphens=False)]
        parts += [f"{printable(title)}\n{_aligned(table)}" for title, table in self.tables().items()]
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        parts = [f"<p>{escape(self.summary)}</p>"]
        for title, table in self.tables().items():
            parts += [f"<h4>{escape(title)}</h4>", table.to_html(index=False, border=0)]
        # Without these classes, a notebook would typeset a name such as $x$.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def printable(text: str) -> str:
    """With control characters spelled out, so that a name cannot steer the terminal."""
    return "".join(char if char >= "\xa0" or char.isprintable() else repr(char)[1:-1] for char in text)


def percent(share: float) -> str:
    """Two digits that matter, however near to 0 or 1."""
    if share >= 0.995:
        return ">99%"
    if share >= 0.095:
        return f"{share:.0%}"
    return f"{share:.1%}" if share >= 0.0095 else f"1 in {float(f'{1 / max(share, 1e-15):.2g}'):,.0f}"


def _aligned(table: pd.DataFrame) -> str:
    rows = [[printable(cell) for cell in row] for row in (table.columns, *table.to_numpy())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)
