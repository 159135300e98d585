"""Tables as lines of text. A table library takes seconds over thousands of rows, and a tenth of one to load."""

import shutil
import sys
from collections.abc import Callable, Container, Mapping

import click

_MIN_WIDTH = 9
_GAP = "  "
Paint = Callable[[str], str]


def _width(text: str) -> int:
    if text.strip("█░").isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _without_start(text: str, width: int) -> str:
    text = text[-width:]
    while _width(text) >= width:
        text = text[1:]
    return f"…{text}"


def _without_end(text: str, width: int) -> str:
    text = text[:width]
    while _width(text) >= width:
        text = text[:-1]
    return f"{text}…"


def _fit(text: str, width: int, is_path: bool, is_number: bool) -> str:
    if _width(text) > width:
        shorten = _without_start if is_path else _without_end
        text = shorten(text, width)
    padding = " " * (width - _width(text))
    if is_number:
        return padding + text
    return text + padding


def _narrow_to_terminal(widths: dict[str, int], elastic: Mapping[str, int], indent: int) -> None:
    gaps = len(_GAP) * (len(widths) - 1)
    room = shutil.get_terminal_size().columns - indent - gaps - 1  # A line that fills the last column may wrap.
    while sum(widths.values()) > room:
        wide = [name for name in elastic if widths.get(name, 0) > _MIN_WIDTH]
        if not wide:
            return
        widest = max(wide, key=lambda name: widths[name] / elastic[name])
        widths[widest] -= 1


def lines(
    columns: dict[str, list[str]],
    elastic: Mapping[str, int],
    numbers: Container[str] = (),
    paints: Mapping[str, Paint] | None = None,
    indent: int = 0,
) -> list[str]:
    """The heading and one line for each row.

    On a terminal the `elastic` columns are shortened to fit, each by its weight. The first holds paths.
    """
    distinct_texts = {name: {name, *cells} for name, cells in columns.items()}
    widths = {name: max(_width(text) for text in texts) for name, texts in distinct_texts.items()}
    if sys.stdout.isatty():
        _narrow_to_terminal(widths, elastic, indent)
    paints = paints or {}
    path_column = next(iter(elastic), "")
    headings = []
    fitted_columns = []
    for name, cells in columns.items():
        is_number = name in numbers
        paint = paints.get(name, str)
        headings.append(_fit(name, widths[name], is_path=False, is_number=is_number))
        shown = {}
        for text in distinct_texts[name]:
            shown[text] = paint(_fit(text, widths[name], is_path=name == path_column, is_number=is_number))
        fitted_columns.append([shown[text] for text in cells])
    heading = _GAP.join(headings).rstrip()
    rows = [_GAP.join(cells).rstrip() for cells in zip(*fitted_columns, strict=True)]
    return [" " * indent + click.style(heading, bold=True), *rows]
