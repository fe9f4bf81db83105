"""The forms. Each is one batch of decisions, about the very faces that the owner saw."""

from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlencode

from flask import Blueprint, abort, jsonify, redirect, request
from werkzeug import Response

from facetagd.domain import ids
from facetagd.domain.decision import Source
from facetagd.domain.person import Subject
from facetagd.errors import UsageError
from facetagd.labelling import face_decisions, identities, lookup, person_decisions, undoing
from facetagd.runtime import control
from facetagd.store.database import Database
from facetagd.web.layout import WHEREABOUTS, number, render
from facetagd.web.site import site

routes = Blueprint("actions", __name__)

PAGE = Source.PAGE
# Where a form leads, by the view that it is on. Any other leads back to itself.
ONWARD = {"group": "groups"}
VIEWS = ("", "groups", "alone", "ignored", "suggestions", "merges", "people", "person", "face", "history", "progress")


class Form(NamedTuple):
    """The ids of the faces that a form showed, by whether the owner ticked them."""

    ticked: list[str]
    unticked: list[str]

    def some(self) -> list[str]:
        """The ticked faces. Raises UsageError if there are none."""
        if not self.ticked:
            raise UsageError("Nothing was ticked. Tick the faces that you mean.")
        return self.ticked

    def all(self) -> list[str]:
        """Every face shown. Raises UsageError if there are none."""
        return Form([*self.ticked, *self.unticked], []).some()


@routes.post("/decide")
def decide() -> Response:
    db, ticked = site().db(), _labels("face")
    form = Form(ticked, [label for label in _labels("shown") if label not in ticked])
    labels = [*form.ticked, *form.unticked, *_labels("first")]
    if request.form["do"] != "ignore" and not all(label.startswith(ids.FACE) for label in labels):
        abort(400, "That can be done only with faces.")
    with face_decisions.one_action(db, labels):
        action = ACTIONS.get(request.form["do"])
        if action is None:
            abort(400, "That is no action of the page.")
        action(db, form)
    return _onward()


@routes.post("/rename")
def rename() -> Response | str:
    db, config = site().db(), site().config()
    old = identities.with_id(db, request.form.get("old_id")) or identities.known_person(db, config, request.form["old"])
    other = identities.namesake(db, old, new := _name())
    if other is None:
        person_decisions.rename(db, old, new, PAGE)
    elif request.form.get("merge"):
        person_decisions.merge(db, identities.subject_of(old), identities.subject_of(other), PAGE)
    else:
        return render("join.html", old=old.name, new=other.name)
    return _onward(name=other.name if other else new)


@routes.post("/undo")
def undo() -> Response:
    return _onward(undone=undoing.undo(site().db(), number("number"), PAGE)[0].batch)


def _name_group(db: Database, form: Form) -> None:
    """Confirm the ticked faces and reject the others. If several are unticked, split them off too.

    Several odd faces are a sign of a second person, whose other faces must not be matched.
    """
    _answer(db, Form(form.some(), form.unticked))
    if len(form.unticked) > 1:
        face_decisions.set_apart(db, form.unticked, form.ticked, PAGE)


def _answer(db: Database, form: Form) -> None:
    if form.unticked:
        face_decisions.reject(db, form.unticked, _person(), PAGE)
    if form.ticked:
        _confirm(db, form)


def _confirm(db: Database, form: Form) -> None:
    face_decisions.confirm(db, form.some(), _person(), PAGE)


def _ignore(db: Database, form: Form) -> None:
    face_decisions.ignore(db, form.some(), PAGE)


def _ignore_group(db: Database, form: Form) -> None:
    """Ignore the whole group, or only the ticked faces if some are unticked."""
    _ignore(db, form if form.unticked else Form(_labels("group"), []))


def _not_guess(db: Database, form: Form) -> None:
    face_decisions.reject(db, form.all(), _person("guess"), PAGE)


def _split(db: Database, form: Form) -> None:
    if not form.unticked:
        raise UsageError("Untick the faces that are someone else, and then split them off.")
    face_decisions.set_apart(db, form.unticked, form.some(), PAGE)


def _different(db: Database, form: Form) -> None:
    """Record that the two groups of a merge question are different people."""
    first = _labels("first")
    second = [label for label in form.all() if label not in first]
    if not first or not second:
        raise UsageError("That needs two groups. Open the page again.")
    if request.form.get("known"):
        face_decisions.reject(db, second, _person(), PAGE)
    face_decisions.set_apart(db, second, first, PAGE)


ACTIONS: dict[str, Callable[[Database, Form], object]] = {
    "name": _name_group,
    "answer": _answer,
    "confirm": _confirm,
    "reject": lambda db, form: face_decisions.reject(db, form.some(), _person(), PAGE),
    "reject-all": lambda db, form: face_decisions.reject(db, form.all(), _person(), PAGE),
    "not-guess": _not_guess,
    "reassign": lambda db, form: face_decisions.confirm(db, form.some(), _person("other"), PAGE),
    "ignore": _ignore,
    "ignore-group": _ignore_group,
    "split": _split,
    "different": _different,
}


def _person(field: str = "person") -> Subject:
    """The person whom a field of the form names.

    A name that the page filled in comes with its person's id, since they may have been renamed meanwhile.
    """
    db, name = site().db(), _name(field)
    filled_in = "guess" if field == "person" and name == request.form.get("guess") else field
    if not (person_id := request.form.get(f"{filled_in}_id")):
        return identities.typed(db, site().config(), name)
    if not (person := identities.with_id(db, person_id)):
        raise UsageError(f"{name} has been forgotten since. Open the page again.")
    return identities.subject_of(person)


def _name(field: str = "person") -> str:
    if not (text := request.form.get(field, "")).strip():
        raise UsageError("The name is missing. Type one.")
    return lookup.checked_name(site().db(), text)


def _labels(field: str) -> list[str]:
    return list(dict.fromkeys(request.form.getlist(field)))


def _onward(**arguments: object) -> Response:
    """Wake the daemon, and send the browser to the next view, by a redirect or in JSON."""
    control.wake(site().config().state_dir)
    here = request.form.get("here", "")
    kept = {key: request.form[key] for key in WHEREABOUTS if key in request.form and here in VIEWS}
    if here == "suggestions" and "undone" not in arguments:
        kept.pop("skip", None)
    view = here if here in VIEWS else ONWARD.get(here, "")
    query = urlencode(kept | arguments)
    address = f"{request.script_root}/{view}" + (f"?{query}" if query else "")
    return jsonify(next=address) if request.accept_mimetypes.best == "application/json" else redirect(address, 303)
