"""The views that ask: groups, suggestions and merges."""

import itertools
from collections.abc import Iterator

from flask import Blueprint, request

from facetagd.queries import tiles
from facetagd.store import conclusions
from facetagd.web.frame import PAGE, number, render, visit

routes = Blueprint("questions", __name__)

TO_COMPARE, OF_A_PAIR = 4, 12


@routes.get("/")
def next_question() -> str:
    """The one whose answer names the most photos."""
    for question in visit().agenda.questions[number("skip") :]:
        if page := _group(question.key) if question.kind == "group" else _suggestions(question.key, 0):
            return page
    return render("done.html")


@routes.get("/groups")
def groups() -> str:
    found = (group for group in visit().agenda.unnamed if group.key not in visit().answered.groups)
    return render("groups.html", items=list(itertools.islice(found, number("skip"), number("skip") + PAGE + 1)))


@routes.get("/group")
def group() -> str:
    key = request.args["id"]
    return _group(key, ignored=any(key == group.key for group in visit().agenda.ignored)) or render("answered.html")


@routes.get("/alone")
def alone() -> str:
    return render(
        "alone.html", items=tiles.alone(visit().db, "unknown", PAGE + 1, number("skip"), visit().answered.faces)
    )


@routes.get("/ignored")
def ignored() -> str:
    found = [group for group in visit().agenda.ignored if group.key not in visit().answered.groups]
    skip = number("skip")
    shown = found[skip : skip + PAGE + 1]
    faces = tiles.alone(visit().db, "ignored", PAGE + 1 - len(shown), max(skip - len(found), 0), visit().answered.faces)
    return render("ignored.html", items=[*shown, *faces])


@routes.get("/suggestions")
def suggestions() -> str:
    if name := request.args.get("name"):
        return _suggestions(name, number("skip")) or render("answered.html")
    people = [person for person in visit().agenda.people if person.states["suggested"]]
    people.sort(key=lambda person: -person.states["suggested"])
    return render("suggested.html", items=people[number("skip") :][: PAGE + 1])


@routes.get("/merges")
def merges() -> str:
    return next(_merges(), None) or render("done.html")


def _is_open(key: str) -> bool:
    return key not in visit().answered.groups and not conclusions.person_of_group(visit().db, key)


def _group(key: str, ignored: bool = False) -> str | None:
    db, agenda = visit().db, visit().agenda
    if not _is_open(key) or not (faces := tiles.of_group(db, key, ignored=ignored)):
        return None
    guess = agenda.guesses.get(key)
    photos = next((group.photos for group in (*agenda.unnamed, *agenda.ignored) if group.key == key), len(faces))
    known = tiles.known_faces(db, guess, TO_COMPARE) if guess else []
    return render("group.html", group=key, faces=faces, photos=photos, guess=guess, known=known, ignored=ignored)


def _suggestions(name: str, skip: int) -> str | None:
    if not (faces := tiles.suggested(visit().db, name, PAGE + 1, skip, visit().answered.faces)):
        return None
    return render("suggestions.html", name=name, items=faces, known=tiles.known_faces(visit().db, name, TO_COMPARE))


def _merges() -> Iterator[str]:
    db, agenda = visit().db, visit().agenda
    for one, other in agenda.merges[number("skip") :]:
        name = conclusions.person_of_group(db, one)
        if _is_open(other) and (name or _is_open(one)):
            first = tiles.known_faces(db, name, OF_A_PAIR) if name else tiles.of_group(db, one, OF_A_PAIR)
            if first and (second := tiles.of_group(db, other, OF_A_PAIR)):
                yield render("merge.html", name=name, first=first, second=second)
