"""The options with which `find`, `export` and `graph` choose photos."""

import calendar
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from facetagd.domain import ids, names
from facetagd.errors import UsageError
from facetagd.wording import plural

if TYPE_CHECKING:
    from facetagd.config.schema import Config
    from facetagd.queries.ranking import Ranking
    from facetagd.queries.selection import Selection, Who
    from facetagd.store.database import Database
    from facetagd.store.search import Hit, Scope

log = logging.getLogger(__name__)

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


class SimilaritySearch(NamedTuple):
    examples: Sequence[str]
    least: float | None
    most: float | None
    plotted: bool = False

    @property
    def has_window(self) -> bool:
        return (self.least, self.most) != (None, None)


class SearchResult(NamedTuple):
    hits: "list[Hit]"
    scores: dict[int, float]  # by picture
    ranking: "Ranking | None"
    if_none: str


def scope(config: "Config", start: str | None, end: str | None, folders: list[Path] | None) -> "Scope":
    from facetagd.config.values import period
    from facetagd.store.search import Scope

    try:
        first, last = (period(text)[side] if text is not None else None for side, text in enumerate((start, end)))
    except ValueError as error:
        raise UsageError(f"{error}.") from None
    if first and last and first > last:
        raise UsageError(f"--from {start} is after --to {end}. Swap them.")
    begins, ends = (calendar.timegm(day.timetuple()) if day else None for day in (first, last))
    return Scope(begins, None if ends is None else ends + 86400, tuple(_folder(config, f) for f in folders or ()))


def selection(
    db: "Database",
    config: "Config",
    people: list[str] | None,
    any_of_them: bool,
    without: list[str] | None,
    suggested: bool,
    faceless: bool,
    scope: "Scope",
) -> "Selection":
    from facetagd.queries.selection import Selection

    if faceless and people:
        raise UsageError("A photo with no faces shows nobody. Leave out --no-faces, or the names.")
    wanted, unwanted = (tuple(dict.fromkeys(_who(db, config, text) for text in own or ())) for own in (people, without))
    return Selection(wanted, any_of_them, unwanted, suggested, faceless, scope)


def find(db: "Database", config: "Config", chosen: "Selection", likeness: SimilaritySearch) -> SearchResult:
    from facetagd.queries.selection import pictures
    from facetagd.store import search

    warn_if_unfinished(db)
    if not (likeness.examples or likeness.has_window or likeness.plotted):
        undated = " Photos with no date are outside every range." * (chosen.scope[:2] != (None, None))
        return SearchResult(search.hits(db, pictures(db, chosen), chosen.scope), {}, None, f"No photo fits.{undated}")
    ranking = _rank(db, config, chosen, likeness)
    scores = ranking.window(likeness.least, likeness.most)
    hits = sorted(search.hits(db, scores, chosen.scope), key=lambda hit: -scores[hit.picture])
    if likeness.has_window or not len(ranking.scores):
        return SearchResult(hits, scores, ranking, "No photo fits.")
    best = f"The best score is {ranking.scores[0]}. To see the nearest anyway, add --min {ranking.doubtful_from}"
    return SearchResult(hits, scores, ranking, f"There is no clear match. {best}")


def warn_if_unfinished(db: "Database") -> None:
    from facetagd.store import photos

    if not photos.folders(db):
        raise UsageError("Nothing has been scanned yet. Run `facetagd scan`.")
    if pending := photos.count_pending(db):
        log.warning("The answer may be incomplete, with %s still to be analysed.", plural(pending, "photo"))


def _rank(db: "Database", config: "Config", chosen: "Selection", likeness: SimilaritySearch) -> "Ranking":
    from facetagd.cli.progress_bar import counted
    from facetagd.labelling import face_decisions
    from facetagd.queries import examples as references
    from facetagd.queries.ranking import rank
    from facetagd.queries.selection import pictures
    from facetagd.queries.unstored_analysis import UnstoredAnalysis
    from facetagd.store import search

    least, most = -1 if likeness.least is None else likeness.least, 1 if likeness.most is None else likeness.most
    if not -1 <= least <= most <= 1:
        raise UsageError("Scores lie between -1 and 1, and --min is the lower. Try --min 0.3 --max 0.5")
    pack = face_decisions.scanned_pack(db, config)
    if likeness.examples:
        vectors = references.of_examples(db, UnstoredAnalysis(config, pack), likeness.examples, counted)
    elif len(chosen.people) == 1 and not chosen.people[0].is_group:
        vectors, chosen = references.of_person(db, pack, chosen.people[0].name), chosen._replace(people=())
    else:
        raise UsageError("Scores need someone to compare with. Give one person's name, or --like PHOTO.")
    among = pictures(db, chosen)
    return rank(db, vectors, among & search.analysed(db, chosen.scope) if chosen.people else among, pack.thresholds)


def _who(db: "Database", config: "Config", text: str) -> "Who":
    from facetagd.queries import overview
    from facetagd.queries.selection import Who
    from facetagd.store import conclusions

    known = {names.key(line["name"]): line["name"] for line in overview.people(db)}
    if person := known.get(names.key(text)):  # which spares reading every decision
        return Who(person)
    if conclusions.members(db, ids.respelled(text)):
        return Who(ids.respelled(text), is_group=True)
    from facetagd.labelling import identities

    return Who(identities.known_person(db, config, text).name)


def _folder(config: "Config", typed: Path) -> Path:
    """From where the command runs, or else from a watched folder."""
    for folder in (start.joinpath(typed.expanduser()).resolve() for start in (Path(), *config.roots)):
        if folder.is_dir() and any(folder.is_relative_to(root) or folder in root.parents for root in config.roots):
            return folder
    raise UsageError(f"{typed} is no folder in {' or '.join(map(str, config.roots))}. Check the path.")
