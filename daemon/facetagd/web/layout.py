"""What is around every view: the counts, the work in hand, and the last decision with its undo."""

from functools import cached_property, partial
from typing import Any

from flask import g, render_template, request

from facetagd.labelling import identities
from facetagd.queries import history_lines
from facetagd.queries.agenda import pulse as pulse_of
from facetagd.queries.tiles import TileSource
from facetagd.web.site import site

PAGE = 60  # faces or groups
WHEREABOUTS = ("name", "id", "skip")  # the arguments that a form carries back to its view
LARGEST = 10**9  # number in a request


class Visit:
    """One request's view of the library."""

    def __init__(self) -> None:
        self.db, self.agenda = site().db(), site().agendas.get()

    @cached_property
    def tiles(self) -> TileSource:
        return TileSource(self.db, self.agenda.last_decision)


def visit() -> Visit:
    if "visit" not in g:
        g.visit = Visit()
    current: Visit = g.visit
    return current


def number(key: str) -> int:
    """A whole number from the request, kept within bounds, or 0 if it is missing or malformed."""
    return min(max(request.values.get(key, 0, int), 0), LARGEST)


def pulse() -> dict[str, Any]:
    """The state of the work in hand, which every view shows and the page's script polls."""
    return pulse_of(visit().db, visit().agenda)


def render(template: str, **values: object) -> str:
    """Render a view's template, adding the values that the layout around it needs."""
    db, agenda = visit().db, visit().agenda
    return render_template(
        template,
        agenda=agenda,
        pulse=pulse(),
        last=history_lines.last_to_undo(db),
        undone=history_lines.if_undone(db, number("undone")),
        here=request.path.lstrip("/"),
        arguments={key: request.args[key] for key in WHEREABOUTS if key in request.args},
        skip=number("skip"),
        id_of=partial(identities.id_of, db),
        **values,
    )
