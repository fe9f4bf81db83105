"""Finding photos by who is in them, when they were taken, where they lie, or likeness to an example."""

import calendar
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from facetagd.config.schema import Config
from facetagd.config.values import period
from facetagd.domain import ids, names
from facetagd.errors import UsageError
from facetagd.queries import overview, readiness
from facetagd.queries.selection import Selection, Who, pictures
from facetagd.store import conclusions, search
from facetagd.store.database import Database
from facetagd.store.search import Hit, Scope

if TYPE_CHECKING:
    from facetagd.queries.ranking import Ranking

Counted = Callable[[list[Path]], Iterable[Path]]  # shows progress while example photos are read


class SimilaritySearch(NamedTuple):
    """The options that rank photos by score: --like, --min, --max and --plot."""

    examples: Sequence[str]
    least: float | None
    most: float | None
    plotted: bool = False

    @property
    def has_window(self) -> bool:
        return (self.least, self.most) != (None, None)


class SearchResult(NamedTuple):
    """The photos found, their scores if they were ranked, and what to say if there are none."""

    hits: list[Hit]
    scores: dict[int, float]  # by picture
    ranking: "Ranking | None"
    if_none: str


def scope(config: Config, start: str | None, end: str | None, folders: list[Path] | None) -> Scope:
    """Turn --from, --to and --folder into a scope, or raise UsageError."""
    try:
        first = None if start is None else period(start)[0]
        last = None if end is None else period(end)[1]
    except ValueError as error:
        raise UsageError(f"{error}.") from None
    if first and last and first > last:
        raise UsageError(f"--from {start} is after --to {end}. Swap them.")
    begins, ends = (calendar.timegm(day.timetuple()) if day else None for day in (first, last))
    return Scope(begins, None if ends is None else ends + 86400, tuple(_folder(config, f) for f in folders or ()))


def selection(
    db: Database,
    config: Config,
    people: list[str] | None,
    any_of_them: bool,
    without: list[str] | None,
    suggested: bool,
    faceless: bool,
    scope: Scope,
) -> Selection:
    """Turn the typed names and options into a selection, or raise UsageError."""
    if faceless and people:
        raise UsageError("A photo with no faces shows nobody. Leave out --no-faces, or the names.")
    wanted, unwanted = (
        tuple(dict.fromkeys(_who(db, config, text) for text in typed or ())) for typed in (people, without)
    )
    return Selection(wanted, any_of_them, unwanted, suggested, faceless, scope)


def find(
    db: Database, config: Config, chosen: Selection, similarity: SimilaritySearch, counted: Counted
) -> SearchResult:
    """The photos that fit a selection. If `similarity` asks for scores, they are ranked and cut off by them."""
    readiness.warn_if_unfinished(db)
    if not (similarity.examples or similarity.has_window or similarity.plotted):
        undated = "" if chosen.scope[:2] == (None, None) else " Photos with no date are outside every range."
        return SearchResult(search.hits(db, pictures(db, chosen), chosen.scope), {}, None, f"No photo fits.{undated}")
    ranking = _rank(db, config, chosen, similarity, counted)
    scores = ranking.window(similarity.least, similarity.most)
    hits = sorted(search.hits(db, scores, chosen.scope), key=lambda hit: -scores[hit.picture])
    if similarity.has_window or not len(ranking.scores):
        return SearchResult(hits, scores, ranking, "No photo fits.")
    best = f"The best score is {ranking.scores[0]}. To see the nearest anyway, add --min {ranking.doubtful_from}"
    return SearchResult(hits, scores, ranking, f"There is no clear match. {best}")


def _rank(db: Database, config: Config, chosen: Selection, similarity: SimilaritySearch, counted: Counted) -> "Ranking":
    from facetagd.queries import examples
    from facetagd.queries.ranking import rank
    from facetagd.queries.unstored_analysis import UnstoredAnalysis

    least = -1 if similarity.least is None else similarity.least
    most = 1 if similarity.most is None else similarity.most
    if not -1 <= least <= most <= 1:
        raise UsageError("Scores lie between -1 and 1, and --min is the lower. Try --min 0.3 --max 0.5")
    pack = readiness.scanned_pack(db, config)
    if similarity.examples:
        vectors = examples.of_examples(db, UnstoredAnalysis(config, pack), similarity.examples, counted)
    elif len(chosen.people) == 1 and not chosen.people[0].is_group:
        vectors, chosen = examples.of_person(db, pack, chosen.people[0].name), chosen._replace(people=())
    else:
        raise UsageError("Scores need someone to compare with. Give one person's name, or --like PHOTO.")
    among = pictures(db, chosen)
    return rank(db, vectors, among & search.analysed(db, chosen.scope) if chosen.people else among, pack.thresholds)


def _who(db: Database, config: Config, text: str) -> Who:
    """The person or group that a typed name or id means."""
    known = {names.key(line["name"]): line["name"] for line in overview.people(db)}
    if person := known.get(names.key(text)):  # which spares reading every decision
        return Who(person)
    if conclusions.members(db, ids.respelled(text)):
        return Who(ids.respelled(text), is_group=True)
    from facetagd.labelling import identities

    return Who(identities.known_person(db, config, text).name)


def _folder(config: Config, typed: Path) -> Path:
    """Resolve a typed folder against the working directory, or else against a watched folder."""
    for folder in (start.joinpath(typed.expanduser()).resolve() for start in (Path(), *config.roots)):
        if folder.is_dir() and any(folder.is_relative_to(root) or folder in root.parents for root in config.roots):
            return folder
    raise UsageError(f"{typed} is no folder in {' or '.join(map(str, config.roots))}. Check the path.")
