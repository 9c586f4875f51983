"""Descriptions of tables: the kinds of list that there are, and the columns of one file."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from earwitness.base.errors import EarwitnessError
from earwitness.corpus.lines import Row
from earwitness.corpus.recording import without_suffix

MORE = "..."


@dataclass(frozen=True)
class Layout:
    """How to read the rows after line `start`. `roles` gives the positions of known columns."""

    delimiter: str | None
    roles: dict[str, int]
    width: int
    start: int = 0
    header: list[str] | None = None
    open_ended: bool = False

    @classmethod
    def of(cls, form: str, delimiter: str | None) -> Layout:
        names = form.removesuffix(MORE).split()
        roles = {name: column for column, name in enumerate(names) if name != "_"}
        return cls(delimiter, roles, len(names), open_ended=form.endswith(MORE))

    def shape(self, cells: list[str]) -> list[str] | None:
        """A row brought to the table's width, or None if it has too few or too many cells."""
        if len(cells) < self.width:
            # Editors trim the empty cells at the end of a line.
            trimmed = self.header and self.delimiter
            return cells + [""] * (self.width - len(cells)) if trimmed else None
        extra = "".join(cells[self.width :]).strip()
        if not extra or extra.startswith("#"):
            return cells[: self.width]
        if self.open_ended:
            return cells
        joined = _with_spaced_paths(cells) if self.delimiter is None else []
        return joined if len(joined) == self.width else None


@dataclass(frozen=True)
class Schema:
    """One kind of list.

    Attributes:
        headings: Each role's `plain` spellings in a header, the preferred first.
        required: The roles that a header must name.
        forms: The roles of the columns in lists without a header, the preferred first. `_` is a
            column of no interest, and a last `...` allows further columns.
        looks: A pattern for the cells of some roles.
        signs: Tests that a row is read the right way round, for a list that fits two orders of
            the same columns.
        ragged: Whether rows may be longer than their header.
    """

    expected: str
    headings: Mapping[str, str]
    required: tuple[str, ...]
    forms: tuple[str, ...] = ()
    looks: Mapping[str, Callable[[str], object]] = field(default_factory=dict)
    signs: tuple[Callable[[dict[str, str]], object], ...] = ()
    ragged: bool = False

    def roles(self, header: Sequence[str]) -> dict[str, int]:
        """The position of each role that a header names."""
        words = list(map(plain, header))
        roles = {}
        for role, spellings in self.headings.items():
            if columns := [words.index(word) for word in spellings.split() if word in words]:
                roles[role] = columns[0]
        return roles

    def with_columns(self, columns: str) -> Schema:
        """This kind of list in the one form that the user gives, such as `label,model,test`."""
        names = columns.replace(",", " ").removesuffix(MORE).split()
        known = dict.fromkeys([*self.headings, *(role.lower() for role in self.looks)])
        known.pop("llr", None)
        named = [name for name in names if name != "_"]
        if len(set(named)) < len(named) or not set(self.required) <= set(named) <= set(known):
            raise EarwitnessError(
                f"{columns!r} does not describe the columns: it needs {' and '.join(self.required)}"
                f", and may name each of {', '.join(known)} once; write _ for any other column",
                code="unknown_columns",
                option="columns",
            )
        form = " ".join(names)
        return replace(self, expected=f"`{form}`", forms=(form, f"{form} {MORE}"))

    def matches(self, layout: Layout, rows: Iterable[Row]) -> list[dict[str, str]]:
        """The cells, by role, of those rows that fit a layout."""
        tests = [(at, self.looks[role]) for role, at in layout.roles.items() if role in self.looks]
        tests += [(at, bool) for role, at in layout.roles.items() if role in self.required]
        return [
            {role: cells[column] for role, column in layout.roles.items()}
            for _, row in rows
            if (cells := layout.shape(row)) and all(test(cells[at]) for at, test in tests)
        ]


def plain(heading: str) -> str:
    """A heading in lower case, without punctuation or a remark in brackets."""
    return re.sub(r"\([^()]*\)|[\W_]", "", heading).lower()


def like(pattern: str) -> Callable[[str], object]:
    """A test that a whole cell matches a pattern, in any case."""
    return re.compile(pattern, re.IGNORECASE).fullmatch


def _with_spaced_paths(words: list[str]) -> list[str]:
    """A row's cells if it holds two paths, which end at their audio extensions; else nothing."""
    ends = [at + 1 for at, word in enumerate(words) if without_suffix(word) != word]
    if len(ends) != 2:
        return []
    first = 1 if re.fullmatch(r"[-+\d.e]+", words[0]) else 0
    paths = [" ".join(words[first : ends[0]]), " ".join(words[ends[0] : ends[1]])]
    return [*words[:first], *paths, *words[ends[1] :]]
