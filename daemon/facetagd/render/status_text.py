"""The status in words, with what to do next: for `status`, the end of a scan and STATUS.txt."""

import shlex
from collections.abc import Iterable, Iterator

from facetagd.queries.overview import LISTED
from facetagd.queries.status import Status
from facetagd.wording import plural


def as_text(status: Status, in_file: bool = False, next_step: bool = True, after_scan: bool = False) -> str:
    """The status as paragraphs.

    `in_file` words it for STATUS.txt, `next_step` adds what the owner can do, and `after_scan` leaves out the line on
    what is being done.
    """
    parts: list[Iterable[str]] = [] if after_scan else [[status["doing"]]]
    parts.append(_counts(status))
    if next_step:
        parts.append(_waiting(status, in_file))
    parts += [problems(status), _doubts(status)]
    if next_step:
        parts += [_learned(status), _next_step(status, in_file)]
    return "\n\n".join(filter(None, ("\n".join(part) for part in parts))) + "\n"


def _counts(status: Status) -> Iterator[str]:
    notes = [f"{status[key]:,} {words}" for key, words in (("pending", "waiting"), ("failed", "failed")) if status[key]]
    yield f"Photos  {status['photos']:,}" + (f" ({', '.join(notes)})" if notes else "")
    yield f"Faces   {status['faces']:,} in {plural(status['groups'], 'group')}"
    states = ", ".join(f"{status[state]:,} {state}" for state in ("confirmed", "matched", "suggested"))
    yield f"People  {status['people']:,}" + (f" (faces: {states})" if status["people"] else "")
    if status["passed_over"]:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in list(status["passed_over_by_suffix"].items())[:5])
        yield f"Passed over: {plural(status['passed_over'], 'file')} ({kinds})"
    if status["untagged"]:
        yield "Since `facetagd untag`, only people whom you name anew are tagged. `facetagd retag` tags everyone."
    if status["dry_run"]:
        yield f"Dry run: {plural(status['would_change'], 'photo')} would change. Remove write.dry_run to write."
    elif status["to_tag"] and status["people"]:
        yield f"The names in {plural(status['to_tag'], 'photo')} are still to be brought up to date."


def _waiting(status: Status, in_file: bool) -> Iterator[str]:
    kinds = {"groups_to_name": ("group with no name", "groups with no name"), "suggested": ("suggestion",)}
    if waiting := [plural(status[key], *words) for key, words in kinds.items() if status[key]]:
        yield f"Waiting for you: {' and '.join(waiting)}."
    if status["page"] and (status["page_on_lan"] or not in_file):
        yield f"The review page: {status['page']}\nWhoever has that link sees every face, so keep it in the family."
    elif waiting and in_file:
        yield 'To answer in a browser, set review.listen to "0.0.0.0:8765" in the config. The link then appears here.'
    elif waiting:
        yield f"To answer in a browser, run: facetagd review{_config_option(status)}"


def _config_option(status: Status) -> str:
    return f" --config {shlex.quote(status['config'])}" if status["config"] else ""


def problems(status: Status) -> Iterator[str]:
    """Lines on what is wrong: notices, offline folders, and photos that could not be read or tagged."""
    yield from status["notices"]
    for folder in status["offline"]:
        yield f"{folder['path']} is offline: {folder['reason']}. Mount it, or correct the config. Nothing is forgotten."
    for viewer, count in status["not_shown"].items():
        if count:
            yield f"{viewer} cannot show the names in {plural(count, 'photo')}. docs/viewers.md says what it reads."
    for key, total, title, line in (
        ("failures", len(status["failures"]), "could not be read", "{path}: {reason}."),
        ("outdated", len(status["outdated"]), "may still have a name that was taken back", "{reason}."),
        ("write_failures", len(status["write_failures"]), "could not be tagged", "{reason}."),
        ("sidecar_instead", status["not_embedded"], "got a sidecar instead of embedded names", "{path}: {reason}."),
    ):
        if total:
            yield f"{plural(total, 'photo')} {title}:"
            yield from ("  " + line.format(**photo) for photo in status[key][:LISTED])
        if total > LISTED:
            yield f"  and {total - LISTED:,} more"


def _doubts(status: Status) -> Iterator[str]:
    if status["doubtful"]:
        yield f"{plural(status['doubtful'], 'face')} to look at, and settle with `facetagd accept`, `reject` or `name`:"
        for face in status["doubts"]:
            yield f"  {face['id']} ({face['person'] or 'no name'}) in {face['path']}: {face['doubt']}."


def _learned(status: Status) -> Iterator[str]:
    if people := status["learned"]:
        more = f" and {len(people) - LISTED:,} more" if len(people) > LISTED else ""
        yield f"Learned from the tags in your files: {', '.join(people[:LISTED])}{more}."
        yield "To have their other photos tagged, list them under `people:` in the config, or set naming.automatic: all"


def _next_step(status: Status, in_file: bool) -> Iterator[str]:
    groups = status["unnamed_groups"]
    if not groups:
        if not status["people"] and not status["pending"] and not status["offline"]:
            yield _why_no_groups(status)
        return
    first, config = groups[0]["id"], status["config"]
    yield (
        "Next: say who more of these faces are."
        if status["people"]
        else "Next: say who someone is. Until then, nothing is written."
    )
    yield f"Look at the contact sheets in {status['sheets_dir']}. The largest groups with no name:"
    yield from (f"  {group['id']}.jpg  {plural(group['photos'], 'photo')}{_guess(group)}" for group in groups)
    if config:
        yield f"To name one, add lines like these to {config}:"
        yield f"  people:\n    Maya: {{groups: [{first}]}}"
    if not config or not in_file:
        yield f"{'Or' if config else 'To name one,'} run:\n  facetagd name {first} Maya{_config_option(status)}"
    yield "The names are written at the next `facetagd scan`, or at once under `facetagd run`."


def _guess(group: Status) -> str:
    if group["suggestion"]:
        return f", perhaps {group['suggestion']}"
    return f", perhaps the same person as {group['like'][0]}" if group["like"] else ""


def _why_no_groups(status: Status) -> str:
    if not status["scanned"]:
        return "Nothing has been scanned yet. Run `facetagd scan`."
    if not status["photos"]:
        return "No photos were found. Check `folders` and `exclude`."
    if not status["faces"]:
        return "No faces were found."
    return "Next: say who someone is. List the ids with `facetagd faces`, then run `facetagd name ID NAME`."
