"""Tables on the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

# Output that goes to a file or a pipe is not wrapped.
_UNWRAPPED_WIDTH = 10_000


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: Sequence[int] = (0,)) -> None:
    """Print to standard output. Text columns are aligned to the left, and the others, with figures, to the right."""
    columns = [
        Column(Text(printable(title)), justify="left" if index in text_columns else "right", overflow="fold")
        for index, title in enumerate(header)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        # As Text, brackets in a label are not taken for rich's markup.
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = _UNWRAPPED_WIDTH
    console.print(table)


def printable(text: str) -> str:
    """Spell out control characters, which would break a table or drive the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
