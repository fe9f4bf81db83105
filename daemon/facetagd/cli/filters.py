"""The options with which `find`, `export` and `graph` choose photos."""

from pathlib import Path
from typing import Annotated

import typer

Names = Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="People, or ids of groups.")]
AnyOfThem = Annotated[bool, typer.Option("--any", help="With any of them, and not all.")]
Without = Annotated[list[str] | None, typer.Option("--without", metavar="NAME", help="Not with this person.")]
Suggested = Annotated[bool, typer.Option("--suggested", help="Count suggestions as names.")]
NoFaces = Annotated[bool, typer.Option("--no-faces", help="Only photos with no face.")]
Start = Annotated[str | None, typer.Option("--from", metavar="DATE", help="Such as 2019, 2019-06 or 2019-06-22.")]
End = Annotated[str | None, typer.Option("--to", metavar="DATE", help="Up to the end of that year, month or day.")]
Within = Annotated[list[Path] | None, typer.Option("--folder", metavar="FOLDER", help="Only in this folder.")]
Like = Annotated[
    list[str] | None, typer.Option("--like", metavar="EXAMPLE", help="Rank by likeness to a photo, folder or face.")
]
Least = Annotated[float | None, typer.Option("--min", metavar="SCORE", help="From this score, and not the knee.")]
Most = Annotated[float | None, typer.Option("--max", metavar="SCORE", help="Up to this score.")]
