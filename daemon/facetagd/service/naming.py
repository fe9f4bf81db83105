"""The group and name stages: from evidence and decisions to conclusions."""

import calendar
import math

import numpy as np

from facetagd import ids
from facetagd.config.schema import Config, Person
from facetagd.faces.pack import Pack
from facetagd.people import groups, misfits
from facetagd.people.match import Matcher, Rules
from facetagd.people.population import Population
from facetagd.people.verdicts import Verdicts
from facetagd.service.deciding import read_verdicts
from facetagd.store import conclusions, evidence, photos, retagging
from facetagd.store.conclusions import Conclusion
from facetagd.store.database import Database

GROWTH = 1.25  # of the library, which brings a re-clustering forward


class Naming:
    def __init__(self, db: Database, pack: Pack) -> None:
        self._db, self._pack = db, pack
        self._issued: set[str] = set()
        self.reload()

    def reload(self) -> None:
        """After faces were deleted."""
        self._faces = Population(self._pack.embedder.dimensions)

    def faces(self) -> Population:
        """With every face that is stored by now."""
        new = evidence.faces_after(self._db, self._pack.namespace, int(self._faces.ids.max(initial=0)))
        while batch := new.fetchmany(20_000):
            self._faces.extend(batch)
        return self._faces

    def conclude(self, config: Config, recluster: bool) -> None:
        """Bring the conclusions up to date. With `recluster`, groups are formed anew unless nothing has changed."""
        db, thresholds = self._db, self._pack.thresholds
        # What conclusions follow from. A decision made during this work changes it, so the work is done again.
        basis = [self._pack.namespace, db.note("decided"), repr((config.people, config.naming, thresholds))]
        last_face, importing = evidence.last_face(db), photos.any_pending(db)
        clustered, concluded = db.note("clustered", {"faces": 0}), db.note("concluded", {})
        recluster = recluster and clustered.get("basis") != [last_face, *basis]
        now = {"basis": basis, "last_face": last_face, "importing": importing}
        if not recluster and concluded == now:
            return
        verdicts = self._verdicts(config)
        faces, old = self.faces(), conclusions.read(db, self._pack.namespace)
        face_ids = faces.ids.tolist()
        before = [old[face].group if face in old and face not in verdicts.twins else None for face in face_ids]
        fresh = np.flatnonzero([face not in old for face in face_ids])
        recluster = recluster or len(faces) > GROWTH * clustered["faces"]
        if recluster:
            after = groups.recluster(faces, before, verdicts, thresholds, self._new_group_id)
        else:
            after = groups.extend(faces, before, fresh, verdicts, thresholds, self._new_group_id)

        rows = np.arange(len(faces))
        if not recluster and concluded.get("basis") == basis and not (verdicts.inherited and concluded["importing"]):
            moved = [row for row in rows.tolist() if before[row] != after[row]]
            rows = np.flatnonzero(np.isin(faces.pictures, faces.pictures[[*fresh, *moved]]))
        rules = _rules(config, verdicts)
        matched = {face: c.person for face, c in old.items() if c.state == "matched"}
        outcomes = Matcher(faces, after, verdicts, rules, thresholds, importing).conclude(rows, matched)
        new = {}
        for row in rows.tolist():
            outcome = outcomes[face_ids[row]]
            written = outcome.state in ("confirmed", "matched") and rules[outcome.person or ""].written
            new[face_ids[row]] = Conclusion(after[row], *outcome, written)
        new |= {
            face: new.get(leader) or old[leader]
            for face, leader in verdicts.twins.items()
            if leader in new or leader in old
        }
        with db.transaction():
            conclusions.update(db, old, new)
            if db.set_note("untagged", verdicts.allowed is not None or None):
                retagging.retag_all(db)
            db.set_note("concluded", now)
            if recluster:
                db.set_note("clustered", {"basis": [last_face, *basis], "faces": len(faces)})

    def _verdicts(self, config: Config) -> Verdicts:
        verdicts = read_verdicts(self._db, config)
        if verdicts.forgotten:
            evidence.erase(self._db, verdicts.forgotten)
            self.reload()
            verdicts = read_verdicts(self._db, config)
        evidence.scrub(self._db)
        verdicts.misfits = misfits.find(self.faces(), verdicts, self._pack.thresholds)
        return verdicts

    def _new_group_id(self) -> str:
        while (group := ids.new_group()) in self._issued or conclusions.is_group_id_taken(self._db, group):
            pass
        self._issued.add(group)
        return group


def _rules(config: Config, verdicts: Verdicts) -> dict[str, Rules]:
    listed = {verdicts.person(name): person for name, person in config.people.items()}
    rules = {}
    for name in verdicts.people:
        person, named = listed.get(name, Person()), name in listed or name in verdicts.named
        by_default = {"named": named, "all": True, "never": False}[config.naming.automatic]
        automatic = by_default if person.automatic is None else person.automatic
        written = (named or automatic) if verdicts.allowed is None else name in verdicts.allowed
        rules[name] = Rules(automatic, calendar.timegm(person.born.timetuple()) if person.born else -math.inf, written)
    return rules
