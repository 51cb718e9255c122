"""What the reader chose, and every row that it left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import NamedTuple

import numpy as np

from nyears.common.errors import NYearsError

Lines = range | np.ndarray


class LeftOut(NamedTuple):
    """Rows left out for one reason. `bad` ones stop the run unless they may be skipped."""

    reason: str
    lines: Sequence[int] | np.ndarray
    values: Sequence[str] | None = None
    bad: bool = False
    advice: str = "mend it"


@dataclass
class Account:
    origin: str
    format: str = ""
    place: str = "row"  # what a row's number counts: a file's lines, or a table's rows
    columns: dict[str, str] = field(default_factory=dict)
    time_unit: str | None = None
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def error(self, message: str, line: int | None = None) -> NYearsError:
        where = "" if line is None else f", {self.place} {line}"
        return NYearsError(f"{self.origin}{where}: {message}")

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def leave_out(self, *entries: LeftOut) -> None:
        self.left_out += [entry for entry in entries if len(entry.lines)]

    def check(self, skip_bad_rows: bool | None) -> None:
        """Stop at the first bad row so far, unless they may be skipped."""
        bad = [] if skip_bad_rows else [entry for entry in self.left_out if entry.bad]
        if bad:
            first = min(bad, key=lambda entry: entry.lines[0])
            value = f" ({shown(first.values[0])})" if first.values else ""
            fix = f"{first.advice}, or leave such rows out with --skip-bad-rows"
            raise self.error(f"{first.reason}{value}; {fix}", first.lines[0])

    def counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for entry in self.left_out:
            counts[entry.reason] += len(entry.lines)
        return counts

    def tally(self) -> str:
        """The reasons that rows were left out, each with its count. Empty rows need no mention."""
        return ", ".join(f"{count:,} ({why})" for why, count in self.counts().items() if why != "empty")

    def rows_left_out(self) -> Iterator[tuple[int, str, str]]:
        """The line, reason and value of each."""
        for entry in self.left_out:
            yield from zip(map(int, entry.lines), repeat(entry.reason), entry.values or repeat(""))


def shown(value: str) -> str:
    """A user's text, fit for a one-line message."""
    return repr(value if len(value) <= 60 else value[:57] + "...")


def lines_at(parts: Sequence[Lines], rows: np.ndarray) -> np.ndarray:
    """The line numbers of some rows, given rising, of a table that was read in parts."""
    found, start = [np.empty(0, np.int64)], 0
    for lines in parts:
        first, last = np.searchsorted(rows, [start, start + len(lines)])
        within = rows[first:last] - start
        found.append(within + lines.start if isinstance(lines, range) else lines[within])
        start += len(lines)
    return np.concatenate(found)
