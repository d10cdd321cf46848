"""`linkmix export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def export(
    journal: Annotated[Path, Argument(metavar="JOURNAL", help="The file given to --checkpoint.")],
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file to write.")],
) -> None:
    """Write every evaluation in a checkpoint as CSV."""
    from linkmix.api import export_journal

    print(f"wrote {export_journal(journal, out):,} evaluations to {out}")
