"""Printing a list: as a table, as JSON or as CSV."""

import csv
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from facetagd.errors import UsageError
from facetagd.wording import printable

OutputForm = Literal["table", "json", "csv"]
FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # what spreadsheets take for the start of one


def form(as_json: bool, as_csv: bool = False) -> OutputForm:
    """The output format that --json and --csv choose."""
    if as_json and as_csv:
        raise UsageError("Choose one of --json and --csv.")
    return "json" if as_json else "csv" if as_csv else "table"


def print_lines(lines: Iterable[Mapping[str, Any]], form: OutputForm, columns: Sequence[str], if_none: str) -> None:
    """Print lines in a format, or `if_none` for an empty table. JSON has every field, the others the `columns`."""
    if form == "json":
        sys.stdout.writelines(f"{json.dumps(line)}\n" for line in lines)
    elif form == "csv":
        writer = csv.writer(sys.stdout)
        writer.writerow(columns)
        writer.writerows([csv_cell(line[column]) for column in columns] for line in lines)
    elif rows := [[_cell(line[column]) for column in columns] for line in lines]:
        *padded, last = zip([column.upper() for column in columns], *rows, strict=True)
        sys.stdout.writelines("  ".join(row) + "\n" for row in zip(*map(_padded, padded), last, strict=True))
    else:
        print(if_none)


def csv_cell(value: object) -> object:
    """A value for CSV, with lists joined, and a quote before text that a spreadsheet would run as a formula."""
    text = " | ".join(value) if isinstance(value, list) else value
    return f"'{text}" if isinstance(text, str) and (text[:1].isspace() or text.startswith(FORMULA)) else text


def _padded(cells: Sequence[str]) -> list[str]:
    from rich.cells import cell_len

    widths = [len(cell) if cell.isascii() else cell_len(cell) for cell in cells]
    widest = max(widths)
    return [cell + " " * (widest - width) for cell, width in zip(cells, widths, strict=True)]


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, []):
        return "-"
    return printable(", ".join(value) if isinstance(value, list) else str(value))
