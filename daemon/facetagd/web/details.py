"""The views that show: people, one face, the history and the progress."""

import itertools
from datetime import UTC, datetime
from typing import Any

from flask import Blueprint, request

from facetagd.domain import names
from facetagd.queries import status, tiles, why
from facetagd.queries.history_lines import line
from facetagd.render.status_text import problems
from facetagd.runtime import control
from facetagd.store import conclusions, evidence, notes, photos
from facetagd.store.history import batches
from facetagd.web import frame
from facetagd.web.frame import PAGE, number, render, visit
from facetagd.web.pictures import face_by
from facetagd.web.site import site

routes = Blueprint("details", __name__)


@routes.get("/people")
def people() -> str:
    return render("people.html", items=visit().agenda.people[number("skip") :][: PAGE + 1])


@routes.get("/person")
def person() -> str:
    wanted = names.key(request.args["name"])
    if not (entry := next((one for one in visit().agenda.people if names.key(one.key) == wanted), None)):
        return render("answered.html")
    faces = tiles.of_person(visit().db, entry.key, PAGE + 1, number("skip"), visit().answered.faces)
    return render("person.html", person=entry, items=faces)


@routes.get("/face")
def face() -> str:
    db, label = visit().db, request.args["id"]
    found = face_by(label)
    photo = photos.showing(db, found)
    picture = photo and evidence.picture_of(db, photo.id)
    shown: dict[str, Any] = {}
    if photo and picture:
        shown = {
            "path": str(photo.path),
            "box": evidence.boxes_in(db, picture.id, notes.NAMESPACE.get(db))[found],
            "size": picture.frame.upright_size,
            "taken": None if picture.taken is None else datetime.fromtimestamp(picture.taken, UTC),
        }
    return render("face.html", label=label, own=conclusions.of_face(db, found), why=why.of_face(db, found), **shown)


@routes.get("/history")
def history() -> str:
    found = itertools.islice(batches(visit().db), number("skip"), number("skip") + PAGE + 1)
    return render("history.html", items=list(map(line, found)))


@routes.get("/progress")
def progress() -> str:
    config = site().config()
    now = status.read(visit().db, config, control.who_works(config.state_dir))
    failures = [*now["failures"], *now["write_failures"]]
    notices = list(problems(now | {"failures": [], "write_failures": []}))
    return render("progress.html", status=now, notices=notices, items=failures[number("skip") :][: PAGE + 1])


@routes.get("/pulse")
def pulse() -> dict[str, Any]:
    now = frame.pulse()
    if now["behind"] and not control.is_daemon_running(site().config().state_dir):
        now["text"] = "Saved, but the daemon is not running"
    return now
