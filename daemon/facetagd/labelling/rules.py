"""What the config and the decisions allow for each person: automatic matches, and writing their name."""

import calendar
import math

from facetagd.config.schema import Config, PersonSettings
from facetagd.domain.label_state import LabelState
from facetagd.labelling.identities import in_config
from facetagd.recognition.match import Rules
from facetagd.store.database import Database


def rules_for(db: Database, config: Config, label_state: LabelState) -> dict[str, Rules]:
    """By person's id: whether they are matched automatically, when they were born, and whether to write them."""
    listed = {person.id: config.people[name] for name, person in in_config(db, config).items()}
    rules = {}
    for person in label_state.people:
        entry, named = listed.get(person, PersonSettings()), person in listed or person in label_state.named
        by_default = {"named": named, "all": True, "never": False}[config.naming.automatic]
        automatic = by_default if entry.automatic is None else entry.automatic
        written = (named or automatic) if label_state.allowed is None else person in label_state.allowed
        born = calendar.timegm(entry.born.timetuple()) if entry.born else -math.inf
        rules[person] = Rules(automatic, born, written)
    return rules
