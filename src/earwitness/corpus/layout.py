"""What a table's columns are: those that its header or the user names, or those of a known form."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from earwitness.base.errors import FormatError
from earwitness.base.types import PathLike
from earwitness.corpus.lines import Line, Row, line_error, split_rows
from earwitness.corpus.schema import Layout, Schema, plain

DELIMITERS = ("\t", ";", ",", None)
HEADER_WITHIN = 20  # rows


def find_layout(
    path: PathLike, head: Sequence[Line], schema: Schema, columns: str | None = None
) -> Layout:
    """The layout of the table that starts with `head`. `columns` stands in for a header."""
    splits = {delimiter: list(_sample(path, head, delimiter)) for delimiter in DELIMITERS}
    if not splits[None]:
        raise FormatError(f"{path}: is empty; expected {schema.expected}", code="empty_list")
    if layout := _from_header(path, splits, schema):
        if columns:
            raise line_error(path, layout.start, "is a header, so leave the columns unnamed")
        return layout
    layout = _from_forms(path, splits, schema.with_columns(columns) if columns else schema)
    return replace(layout, start=_end_of_title(layout, splits[layout.delimiter], schema))


def _sample(path: PathLike, head: Sequence[Line], delimiter: str | None) -> Iterator[Row]:
    try:
        for number, cells in split_rows(path, head, delimiter):
            yield number, [cell.strip() for cell in cells]
    except FormatError:  # a wrong delimiter, or a cell that goes on past the sample
        return


def _from_header(
    path: PathLike, splits: Mapping[str | None, list[Row]], schema: Schema
) -> Layout | None:
    candidates = []
    for delimiter, rows in splits.items():
        for number, cells in islice(rows, HEADER_WITHIN):
            roles = schema.roles(cells)
            # A title may happen to hold the right words; it is not as wide as the rows below it.
            is_prose = delimiter is None and len(cells) != len(rows[-1][1]) and cells[len(roles) :]
            if set(schema.required) <= set(roles) and not is_prose:
                candidates.append(
                    Layout(delimiter, roles, len(cells), number, cells, schema.ragged)
                )
    if not candidates:
        return None
    layout = max(candidates, key=lambda candidate: len(candidate.roles))
    words = list(map(plain, layout.header or ()))
    for column in layout.roles.values():
        if words.count(words[column]) > 1:
            raise line_error(path, layout.start, f"two columns are named {words[column]!r}")
    for number, cells in splits[layout.delimiter]:
        if number < layout.start and 1 < sum(map(bool, cells)) == layout.width:
            raise line_error(path, number, "is above the header; if it is a title, start it with #")
    return layout


def _from_forms(path: PathLike, splits: Mapping[str | None, list[Row]], schema: Schema) -> Layout:
    """The first form that fits the most rows. Its columns in another order must not fit too."""
    fitting = {
        (form, delimiter): schema.matches(Layout.of(form, delimiter), rows)
        for form in schema.forms
        for delimiter, rows in splits.items()
    }
    most, first_line = max(map(len, fitting.values()), default=0), splits[None][0][0]
    if not most:
        raise line_error(path, first_line, f"expected {schema.expected}", code="unknown_columns")
    form, delimiter = next(choice for choice, rows in fitting.items() if len(rows) == most)
    forms = [each for each in schema.forms if sorted(each.split()) == sorted(form.split())]
    forms = [each for each in forms if len(fitting[each, delimiter]) == most]
    for is_sure in schema.signs:
        forms = [each for each in forms if any(map(is_sure, fitting[each, delimiter]))] or forms
    if len(forms) > 1:
        cause = f"could be `{forms[0]}` or `{forms[1]}`; say which by naming the columns"
        raise line_error(path, first_line, cause, code="ambiguous_columns", option="columns")
    return Layout.of(forms[0], delimiter)


def _end_of_title(layout: Layout, rows: list[Row], schema: Schema) -> int:
    """The last of the leading lines that cannot be damaged data, or 0."""
    data = {cell for row in schema.matches(layout, rows) for cell in row.values()}
    end = 0
    for number, cells in rows:
        filled = [cell for cell in cells if cell]
        if layout.delimiter:
            is_title = len(filled) == 1 or (len(filled) < layout.width and " " in filled[0])
        else:
            is_title = len(filled) != layout.width and all(map(str.isalpha, filled))
        if data.intersection(filled) or not is_title:
            break
        end = number
    return end
