"""What is around every view: the counts, the work in hand, and the last decision with its undo."""

from functools import cached_property
from typing import Any

from flask import g, render_template, request

from facetagd.domain.decision import BY_HAND
from facetagd.queries.history_lines import line
from facetagd.queries.tiles import Answered
from facetagd.store import decisions, history, notes, people, photos
from facetagd.web.site import site
from facetagd.wording import plural, roughly

PAGE = 60  # faces or groups
WHEREABOUTS = ("name", "id", "skip")  # the arguments that a form carries back to its view
LARGEST = 10**9  # number in a request


class Visit:
    """One request's view of the library."""

    def __init__(self) -> None:
        self.db, self.agenda = site().db(), site().agendas.get()

    @cached_property
    def answered(self) -> Answered:
        return Answered.since(self.db, self.agenda.last_decision)


def visit() -> Visit:
    if "visit" not in g:
        g.visit = Visit()
    own: Visit = g.visit
    return own


def number(key: str) -> int:
    return min(max(request.values.get(key, 0, int), 0), LARGEST)


def pulse() -> dict[str, Any]:
    db, agenda = visit().db, visit().agenda
    behind, pending, rate = (
        decisions.last_id(db) > agenda.last_decision,
        photos.count_pending(db),
        notes.PHOTOS_A_SECOND.get(db),
    )
    left = f", {roughly(pending / rate)}" if rate else ""
    text = "Updating…" if behind else f"{plural(pending, 'photo')} to go{left}" if pending else ""
    return {"behind": behind, "text": text, "questions": len(agenda.questions)}


def render(template: str, **values: object) -> str:
    db, agenda = visit().db, visit().agenda
    last, undone = history.latest(db, BY_HAND), history.batch(db, number("undone"))
    return render_template(
        template,
        agenda=agenda,
        pulse=pulse(),
        last=line(last) if last and last[0].kind != "forget" else None,
        undone=line(undone) if undone and undone[0].undone_by else None,
        here=request.path.lstrip("/"),
        arguments={key: request.args[key] for key in WHEREABOUTS if key in request.args},
        skip=number("skip"),
        id_of=lambda name: person.id if (person := people.read(db).ever_called(name)) else "",
        **values,
    )
