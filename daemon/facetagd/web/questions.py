"""The views that ask: groups, suggestions and merges."""

import itertools

from flask import Blueprint, request

from facetagd.domain.face import FaceState
from facetagd.web.layout import PAGE, number, render, visit

routes = Blueprint("questions", __name__)


@routes.get("/")
def next_question() -> str:
    """Show the open question whose answer names the most photos."""
    for question in visit().agenda.questions[number("skip") :]:
        if page := _group(question.key) if question.kind == "group" else _suggestions(question.key, 0):
            return page
    return render("done.html")


@routes.get("/groups")
def groups() -> str:
    unanswered = (group for group in visit().agenda.unnamed if group.key not in visit().tiles.answered_groups)
    return render("groups.html", items=list(itertools.islice(unanswered, number("skip"), number("skip") + PAGE + 1)))


@routes.get("/group")
def group() -> str:
    key = request.args["id"]
    return _group(key, ignored=any(key == group.key for group in visit().agenda.ignored)) or render("answered.html")


@routes.get("/alone")
def alone() -> str:
    return render("alone.html", items=visit().tiles.in_no_group(FaceState.UNKNOWN, PAGE + 1, number("skip")))


@routes.get("/ignored")
def ignored() -> str:
    unanswered = [group for group in visit().agenda.ignored if group.key not in visit().tiles.answered_groups]
    skip = number("skip")
    shown = unanswered[skip : skip + PAGE + 1]
    faces = visit().tiles.in_no_group(FaceState.IGNORED, PAGE + 1 - len(shown), max(skip - len(unanswered), 0))
    return render("ignored.html", items=[*shown, *faces])


@routes.get("/suggestions")
def suggestions() -> str:
    if name := request.args.get("name"):
        return _suggestions(name, number("skip")) or render("answered.html")
    people = [person for person in visit().agenda.people if person.states[FaceState.SUGGESTED]]
    people.sort(key=lambda person: -person.states[FaceState.SUGGESTED])
    return render("suggested.html", items=people[number("skip") :][: PAGE + 1])


@routes.get("/merges")
def merges() -> str:
    question = next(visit().tiles.merge_questions(visit().agenda.merges[number("skip") :]), None)
    return render("merge.html", **question._asdict()) if question else render("done.html")


def _group(key: str, ignored: bool = False) -> str | None:
    tiles, agenda = visit().tiles, visit().agenda
    if not (faces := tiles.of_open_group(key, ignored)):
        return None
    guess = agenda.guesses.get(key)
    photos = next((group.photos for group in (*agenda.unnamed, *agenda.ignored) if group.key == key), len(faces))
    known = tiles.to_compare_with(guess) if guess else []
    return render("group.html", group=key, faces=faces, photos=photos, guess=guess, known=known, ignored=ignored)


def _suggestions(name: str, skip: int) -> str | None:
    if not (faces := visit().tiles.suggested_as(name, PAGE + 1, skip)):
        return None
    return render("suggestions.html", name=name, items=faces, known=visit().tiles.to_compare_with(name))
