"""The views that show: people, one face, the history and the progress."""

from typing import Any

from flask import Blueprint, request

from facetagd.domain import names
from facetagd.queries import history_lines, status
from facetagd.render.status_text import problems
from facetagd.runtime import control
from facetagd.web import layout
from facetagd.web.layout import PAGE, number, render, visit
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
    return render("person.html", person=entry, items=visit().tiles.of_person(entry.key, PAGE + 1, number("skip")))


@routes.get("/face")
def face() -> str:
    label = request.args["id"]
    return render("face.html", label=label, **face_by(label).facts())


@routes.get("/history")
def history() -> str:
    return render("history.html", items=list(history_lines.latest_first(visit().db, number("skip"), PAGE + 1)))


@routes.get("/progress")
def progress() -> str:
    config = site().config()
    report = status.read(visit().db, config, control.current_runner(config.state_dir))
    failures = [*report["failures"], *report["write_failures"]]
    notices = list(problems(report | {"failures": [], "write_failures": []}))
    return render("progress.html", status=report, notices=notices, items=failures[number("skip") :][: PAGE + 1])


@routes.get("/pulse")
def pulse() -> dict[str, Any]:
    activity = layout.pulse()
    if activity["behind"] and not control.is_daemon_running(site().config().state_dir):
        activity["text"] = "Saved, but the daemon is not running"
    return activity
