"""The group and name stages: from evidence and decisions to conclusions."""

import calendar
import logging
import math
from collections.abc import Iterable

import numpy as np

from facetagd import ids
from facetagd.config.schema import Config, Person
from facetagd.faces.pack import Pack
from facetagd.people import groups
from facetagd.people.match import Matcher, Rules
from facetagd.people.population import Population
from facetagd.service.deciding import read_verdicts
from facetagd.store import conclusions, evidence
from facetagd.store.conclusions import Conclusion
from facetagd.store.database import Database

log = logging.getLogger(__name__)

GROWTH = 1.25  # of the library, which brings a re-clustering forward


class Naming:
    def __init__(self, db: Database, pack: Pack) -> None:
        self._db, self._pack = db, pack
        self._faces = Population(pack.embedder.dimensions)
        self._issued: set[str] = set()

    def faces(self) -> Population:
        """With every face that is stored by now."""
        new = evidence.faces_after(self._db, self._pack.namespace, int(self._faces.ids.max(initial=0)))
        while batch := new.fetchmany(20_000):
            self._faces.extend(batch)
        return self._faces

    def conclude(self, config: Config, recluster: bool) -> None:
        """Bring the conclusions up to date. With `recluster`, groups are formed anew unless nothing has changed."""
        db, namespace = self._db, self._pack.namespace
        # What conclusions follow from. A decision made during this work changes it, so the work is done again.
        last_face, decided = evidence.last_face(db), db.note("decided")
        basis = [namespace, decided, repr((config.people, config.naming, self._pack.thresholds))]
        clustered = db.note("clustered", {"basis": None, "faces": 0})
        recluster = recluster and clustered["basis"] != [last_face, *basis]
        if not recluster and [db.note("concluded_faces"), db.note("concluded")] == [last_face, basis]:
            return
        faces, verdicts, old = self.faces(), read_verdicts(db, config), conclusions.read(db, namespace)
        face_ids = faces.ids.tolist()
        before = [old[face].group if face in old else None for face in face_ids]
        fresh = np.flatnonzero([face not in old for face in face_ids])
        recluster = recluster or len(faces) > GROWTH * clustered["faces"]
        if recluster:
            after = groups.recluster(faces, before, verdicts, self._pack.thresholds, self._new_group_id)
        else:
            after = groups.extend(faces, before, fresh, verdicts, self._pack.thresholds, self._new_group_id)

        rows = np.arange(len(faces))
        if not recluster and db.note("concluded") == basis:
            moved = [row for row in rows.tolist() if before[row] != after[row]]
            rows = np.flatnonzero(np.isin(faces.pictures, faces.pictures[[*fresh, *moved]]))
        matcher = Matcher(faces, after, verdicts, _rules(config, verdicts.confirmed.values()), self._pack.thresholds)
        outcomes = matcher.conclude(rows, {face: c.person for face, c in old.items() if c.state == "matched"})
        with db.transaction():
            new = {face_ids[row]: Conclusion(after[row], *outcomes[face_ids[row]]) for row in rows.tolist()}
            conclusions.update(db, old, new)
            db.set_note("concluded_faces", last_face)
            db.set_note("concluded", basis)
            if recluster:
                db.set_note("clustered", {"basis": [last_face, *basis], "faces": len(faces)})
        if recluster:
            log.debug("Clustered %d faces", len(faces))

    def _new_group_id(self) -> str:
        while (group := ids.new_group()) in self._issued or conclusions.is_group_id_taken(self._db, group):
            pass
        self._issued.add(group)
        return group


def _rules(config: Config, people: Iterable[str]) -> dict[str, Rules]:
    rules = {}
    for name in set(people):
        person = config.people.get(name, Person())
        automatic = config.naming.automatic != "never" if person.automatic is None else person.automatic
        rules[name] = Rules(automatic, calendar.timegm(person.born.timetuple()) if person.born else -math.inf)
    return rules
