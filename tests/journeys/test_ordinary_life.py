"""Random sequences of what happens to a library, checked against a plain model of what its owner has said.

FACETAGD_TEST_SEQUENCES sets how many are run, and FACETAGD_TEST_SEED chooses others.
"""

import itertools
import os
import re
import shutil
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test
from PIL import Image, ImageEnhance

from facetagd.config.load import load
from facetagd.domain.decision import Kind, Source
from facetagd.domain.names import name_hash
from facetagd.labelling import face_decisions, identities, person_decisions, undoing
from facetagd.runtime import scan
from facetagd.store import decisions
from facetagd.xmp.carriers import embed
from facetagd.xmp.regions import MWG
from packets import bag, xmp
from support import Library, need_shared, packet_of, snapshot

SEQUENCES = int(os.environ.get("FACETAGD_TEST_SEQUENCES", 10))
SEED = int(os.environ.get("FACETAGD_TEST_SEED", 0))
SHOTS = {
    "Tony_Blair": ("0138", "0100", "0096"),
    "Colin_Powell": ("0152", "0172", "0203"),
    "Serena_Williams": ("0041", "0008"),
}
REFERENCES = ("0056", "0117", "0129")  # of Tony Blair
NAMES = st.sampled_from(["Tony", "Colin", "Anna", "Maya", "Zoë"])
CHOICES = st.integers(0, 23)


@dataclass(eq=False)
class Someone:
    first_name: str


@dataclass(eq=False)
class Said:
    """One thing that the owner said."""

    kind: str
    person: Someone
    shots: tuple = ()
    to: Someone | str | None = None  # of a merge or a rename
    number: int | None = None  # in the history, for as long as it can be undone
    in_force: bool = True


@dataclass
class Model:
    said: list = field(default_factory=list)
    everyone: list = field(default_factory=list)

    def kept(self, person):
        for one in self.said:
            if one.in_force and one.kind == "merge" and one.person is person:
                person = one.to
        return person

    def name(self, person):
        person = self.kept(person)
        renames = [one.to for one in self.said if one.in_force and one.kind == "rename" and one.person is person]
        return [person.first_name, *renames][-1]

    def called(self, name):
        return next((person for person in map(self.kept, self.everyone) if self.name(person) == name), None)

    def meant_by(self, name):
        if not self.called(name):
            self.everyone.append(Someone(name))
        return self.called(name)

    def verdict(self, shot):
        """Who it is confirmed as, and who it is not."""
        confirmed, rejected = None, set()
        for one in (one for one in self.said if one.in_force and shot in one.shots):
            person = self.kept(one.person)
            if one.kind == "confirm":
                confirmed, rejected = person, rejected - {person}
            else:
                confirmed, rejected = None if confirmed is person else confirmed, rejected | {person}
        return confirmed, rejected

    @property
    def has_namesakes(self):
        people = set(map(self.kept, self.everyone))
        return len({self.name(person) for person in people}) < len(people)


def region_name(path):
    """On the face in the middle."""
    central = [r for r in MWG.regions(packet_of(path)) if r.box and abs(r.box.centre[0] - 0.5) < 0.15]
    assert len(central) <= 1, f"{path} has two boxes on one face"
    return central[0].name if central else None


def sidecar_of(photo):
    return photo.with_name(f"{photo.name}.xmp")


def shown_file(photo):
    """The one whose XMP a viewer shows."""
    return sidecar_of(photo) if sidecar_of(photo).exists() else photo


def save_packet(path, packet):
    data = packet.serialise()
    path.write_bytes(data if path.suffix == ".xmp" else embed.with_packet(path.read_bytes(), data))


class Life(RuleBasedStateMachine):
    graphs = None

    def __init__(self):
        super().__init__()
        self.library = Library(Path(tempfile.mkdtemp(dir="/dev/shm")), self.graphs)
        self.model, self.counter = Model(), itertools.count()
        self.shots, self.captions = {}, {}  # by the path of each photo
        self.edited_in_viewer, self.viewers_names = set(), set()  # shots, and names
        self.retouched_unseen = set()  # shots, since the last scan
        self.names_seen = {}  # by shot
        self.unscanned, self.backup = False, None
        self.is_checked = False  # against the files, since the last decision

    @initialize(target_=st.sampled_from(["sidecar", "sidecar", "embedded"]), viewers=st.sampled_from([[], ["digikam"]]))
    def begin(self, target_, viewers):
        lfw, library = need_shared() / "data" / "lfw", self.library
        for who, number in ((who, number) for who, numbers in SHOTS.items() for number in numbers):
            path = library.photos / f"{next(self.counter)}.jpg"
            self.shots[path], self.captions[path] = (who, number), f"Caption {number}"
            described = xmp(bag("dc:subject", "Rome"), f'dc:source="{self.captions[path]}"')
            path.write_bytes(embed.with_packet((lfw / who / f"{who}_{number}.jpg").read_bytes(), described))
        (library.people / "Tony").mkdir()
        for number in REFERENCES:
            shutil.copy(lfw / "Tony_Blair" / f"Tony_Blair_{number}.jpg", library.people / "Tony")
        (library.people / "Nobody").mkdir()  # so that people_dir is never empty, and so offline
        Image.new("RGB", (64, 64)).save(library.people / "Nobody" / "blank.jpg")
        self.settings = {"write": {"target": target_}, "viewers": viewers}
        library.configure(**self.settings)
        library.scan()
        colins = tuple(("Colin_Powell", number) for number in SHOTS["Colin_Powell"])
        self.claims = {
            "folder": Said("confirm", self.model.meant_by("Tony"), (("Tony_Blair", "reference"),)),
            "config": Said("confirm", self.model.meant_by("Colin"), colins),
        }
        self.model.said += self.claims.values()
        self.listed = {"Colin": {"groups": [self.face(library.photos / "3.jpg")["group"]]}}
        library.configure(**self.settings, people=self.listed)
        self.scan()

    def teardown(self):
        try:
            if self.shots and not sys.exception():
                self.scan()
                self.forget_someone()
                self.untag()
        finally:
            shutil.rmtree(self.library.root)

    def forget_someone(self):
        """Someone whose name no other program wrote, and nobody else ever had."""
        used = [person.first_name for person in self.model.everyone] + [one.to for one in self.model.said]
        names = [self.model.name(person) for person in self.present()]
        if not (name := next((n for n in names if used.count(n) == 1 and n not in self.viewers_names), None)):
            return
        with self.command() as (db, config):
            person_decisions.forget(db, identities.known_person(db, config, name), Source.COMMAND)
        assert self.library.scan()["outdated"] == []
        for path in (*self.library.photos.rglob("*.*"), *self.library.state.glob("*.*")):
            data = path.read_bytes().replace(b"Tony/", b"").replace(b"Tony_", b"")  # of the reference photos' paths
            data = packet_of(path).serialise() if path.suffix == ".jpg" else data
            assert not re.search(f'[>"/ ]{name}[<"]|{name_hash(name)}'.encode(), data), path

    def untag(self):
        with self.command() as (db, _):
            decisions.decide(db, Kind.UNTAG, Source.COMMAND)
        assert self.library.scan()["outdated"] == []
        for path in self.library.photos.rglob("*.*"):
            packet = packet_of(path)
            assert not any("facetagd" in name for name in packet.names()), path
            assert {region.name for region in MWG.regions(packet)} <= {None} or self.edited_in_viewer, path
            assert self.edited_in_viewer or set(packet.texts("dc:subject")) <= {"Rome"}, path
        for photo, caption in self.captions.items():
            assert packet_of(shown_file(photo)).text("dc:source") == caption, photo

    def photo(self, choice):
        return list(self.shots)[choice % len(self.shots)]

    def copies(self, shot):
        return [path for path, own in self.shots.items() if own == shot]

    def face(self, photo):
        faces = self.library.faces(photo.relative_to(self.library.photos))
        return min(faces, key=lambda face: abs(face["box"][0] + face["box"][2] / 2 - 0.5))

    @contextmanager
    def command(self):
        """The owner decides on what a scan has shown them."""
        if self.unscanned:
            self.scan()
        config, self.is_checked = load(self.library.file), False
        with self.library.database() as db, scan.deciding(db, config):
            yield db, config

    def say(self, db, before, *fields):
        self.model.said.append(Said(*fields, number=before + 1 if decisions.last_id(db) > before else None))

    def present(self):
        """The people who have a confirmed face in the library."""
        confirmed = [self.model.verdict(shot)[0] for shot in self.shots.values()]
        return list(dict.fromkeys(filter(None, confirmed)))

    # What the owner says

    @rule(choice=CHOICES, name=NAMES)
    def name(self, choice, name):
        with self.command() as (db, config):
            photo, before = self.photo(choice), decisions.last_id(db)
            face_decisions.confirm(db, [self.face(photo)["id"]], identities.typed(db, config, name), Source.COMMAND)
            self.say(db, before, "confirm", self.model.meant_by(name), (self.shots[photo],))

    @rule(choice=CHOICES)
    def reject(self, choice):
        self.scan()
        if not (name := region_name(shown_file(photo := self.photo(choice)))) or not self.model.called(name):
            return
        with self.command() as (db, config):
            before = decisions.last_id(db)
            face_decisions.reject(db, [self.face(photo)["id"]], identities.typed(db, config, name), Source.COMMAND)
            self.say(db, before, "reject", self.model.called(name), (self.shots[photo],))

    @rule(choice=CHOICES, name=NAMES)
    def rename(self, choice, name):
        with self.command() as (db, config):
            if (people := self.present()) and not self.model.called(name):
                person, before = people[choice % len(people)], decisions.last_id(db)
                person_decisions.rename(
                    db, identities.known_person(db, config, self.model.name(person)), name, Source.COMMAND
                )
                self.say(db, before, "rename", person, (), name)

    @rule(choice=CHOICES, other=CHOICES)
    def merge(self, choice, other):
        with self.command() as (db, config):
            people = self.present()
            if not people or (person := people[choice % len(people)]) is (kept := people[other % len(people)]):
                return
            both = [identities.known_person(db, config, self.model.name(own)) for own in (person, kept)]
            before = decisions.last_id(db)
            person_decisions.merge(db, *map(identities.subject_of, both), Source.COMMAND)
            self.say(db, before, "merge", person, (), kept)

    @rule(choice=CHOICES)
    def undo_or_redo(self, choice):
        if not (undoable := [one for one in self.model.said if one.number]):
            return
        one = undoable[-1 - choice % len(undoable)]
        later = self.model.said[self.model.said.index(one) + 1 :]
        if one.kind == "merge" and any(other.kind in ("merge", "rename") for other in later):
            return  # whom those are about is a matter of taste
        with self.command() as (db, _):
            one.in_force = not one.in_force
            if self.model.has_namesakes:
                one.in_force = not one.in_force
            else:
                (undoing.redo if one.in_force else undoing.undo)(db, one.number, Source.COMMAND)

    # What happens to the files

    def new_path(self):
        number = next(self.counter)
        (self.library.photos / f"d{number % 2}").mkdir(exist_ok=True)
        return self.library.photos / f"d{number % 2}" / f"{number}.jpg"

    @rule(choice=CHOICES, with_sidecar=st.booleans(), keep=st.booleans())
    def move_or_copy(self, choice, with_sidecar, keep):
        old, new = self.photo(choice), self.new_path()
        self.shots[new], self.captions[new] = self.shots[old], self.captions[old]
        carry = shutil.copy2 if keep else shutil.move
        # What only the sidecar knows goes with it.
        with_sidecar |= self.shots[old] in self.edited_in_viewer or "dc:source" not in packet_of(old)
        # A photo whose pixels and name both change unseen is a new one, unless our record says what it was.
        with_sidecar |= self.shots[old] in self.retouched_unseen
        if with_sidecar and sidecar_of(old).exists():
            carry(sidecar_of(old), sidecar_of(new))
        carry(old, new)
        if not keep:
            del self.shots[old], self.captions[old]
        self.unscanned = True

    @rule(choice=CHOICES, other=CHOICES)
    def swap(self, choice, other):
        """Two photos take each other's names, and their sidecars stay."""
        self.scan()
        a, b = self.photo(choice), self.photo(other)
        if (
            a == b
            or {self.shots[a], self.shots[b]} & self.edited_in_viewer
            or not all("dc:source" in packet_of(p) for p in (a, b))
        ):
            return
        # We make no sidecar only for a rejection. With none to hold it, a restored state folder cannot learn of it.
        if self.backup and any(
            self.model.verdict(self.shots[p])[1] and not sidecar_of(q).exists() for p, q in ((a, b), (b, a))
        ):
            return
        a.rename(between := a.with_suffix(".tmp")), b.rename(a), between.rename(b)
        for table in (self.shots, self.captions):
            table[a], table[b] = table[b], table[a]
        self.unscanned = True

    @rule(choice=CHOICES)
    def retouch(self, choice):
        """An editor saves a photo that has no copy, a little brighter, and keeps its XMP."""
        if len(self.copies(self.shots[photo := self.photo(choice)])) == 1 and not self.backup:
            self.scan()
            packet = embed.read_packet(photo.read_bytes())
            ImageEnhance.Brightness(Image.open(photo)).enhance(1.03).save(photo, quality=92, xmp=packet)
            self.retouched_unseen.add(self.shots[photo])
            self.unscanned = True

    @rule(choice=CHOICES)
    def sync_conflict(self, choice):
        self.scan()
        if sidecar_of(photo := self.photo(choice)).exists() and self.shots[photo] not in self.edited_in_viewer:
            shutil.copy(sidecar_of(photo), photo.with_name(f"{photo.name}.conflict-{next(self.counter)}.xmp"))
            self.unscanned = True

    @rule(choice=CHOICES)
    def viewer_saves_sidecar_into_photo(self, choice):
        self.scan()
        if sidecar_of(photo := self.photo(choice)).exists() and self.shots[photo] not in self.edited_in_viewer:
            save_packet(photo, packet_of(sidecar_of(photo)))
            self.unscanned = True

    @rule(choice=CHOICES)
    def move_caption_to_sidecar(self, choice):
        self.scan()
        if sidecar_of(photo := self.photo(choice)).exists():
            (packet := packet_of(photo)).remove("dc:source")
            save_packet(photo, packet)
            self.unscanned = True

    @rule(choice=CHOICES, name=st.sampled_from([None, "Tony", "Colin", "Vera"]))
    def edit_in_viewer(self, choice, name):
        """A face is given another name, or its name is cleared."""
        self.scan()
        shot = self.shots[photo := self.photo(choice)]
        old = region_name(shown_file(photo))
        # A name that was once taken off this face, or that someone gave up, may be a stale copy, and goes to review.
        was_here = name in self.names_seen.get(shot, ())
        is_current = name is None or self.model.called(name) or name not in self.viewers_names | {"Tony", "Colin"}
        if not old or not self.model.called(old) or was_here or not is_current:
            return
        # Another program's name in a second file is not ours to change.
        for path in self.copies(shot) if shot in self.edited_in_viewer else [photo]:
            packet = packet_of(shown_file(path))
            for region in (region for region in MWG.regions(packet) if region.name == old):
                region.set_name(name)
            save_packet(shown_file(path), packet)
        self.edited_in_viewer.add(shot)
        self.viewers_names.add(name)
        self.model.said.append(Said("confirm" if name else "reject", self.model.meant_by(name or old), (shot,)))
        for one in self.model.said:  # to undo what lies under another program's name would leave that name in place
            one.number = None if shot in one.shots or one.kind in ("rename", "merge") else one.number
        self.unscanned = True

    @rule(source=st.sampled_from(["folder", "config"]))
    def source_goes_or_returns(self, source):
        library, claim = self.library, self.claims[source]
        # Once a person's name has left every file, none is left to tell a restored state folder of their rename.
        if self.backup and any(one.kind in ("rename", "merge") for one in self.model.said):
            return
        claim.in_force = not claim.in_force
        if source == "config":
            library.configure(**self.settings, **({"people": self.listed} if claim.in_force else {}))
        elif claim.in_force:
            (library.root / "away").rename(library.people / "Tony")
        else:
            (library.people / "Tony").rename(library.root / "away")
        self.unscanned = True

    @precondition(lambda self: not self.backup)
    @rule()
    def back_up(self):
        self.scan()
        self.backup = shutil.copytree(self.library.state, self.library.root / "backup", symlinks=True)

    @precondition(lambda self: self.backup)
    @rule(how=st.sampled_from(["older state", "older journal", "lost, then journal"]))
    def restore(self, how):
        self.scan()
        state, journal = self.library.state, self.library.state / "journal.jsonl"
        if how == "older state":
            shutil.rmtree(state)
            shutil.copytree(self.backup, state, symlinks=True)
        elif how == "older journal":
            shutil.copy(self.backup / journal.name, journal)
        else:
            latest = journal.read_bytes()
            self.library.reset_state()
            self.library.scan()
            journal.write_bytes(latest)
        shutil.rmtree(self.backup)
        self.backup, self.unscanned = None, True
        for one in self.model.said:
            one.number = one.number if how == "older journal" else None
        self.scan()

    # What must hold

    @rule()
    def scan(self):
        if self.is_checked and not self.unscanned:
            return
        self.is_checked = True
        status = self.library.scan()
        self.unscanned, self.retouched_unseen = False, set()
        assert status["write_failures"] == status["outdated"] == status["failures"] == []
        for photo, shot in self.shots.items():
            self.check_name(photo, shot, region_name(shown_file(photo)))
            shown = packet_of(shown_file(photo))
            assert shown.text("dc:source") == self.captions[photo] and "Rome" in shown.texts("dc:subject"), photo
        self.check_other_files()
        before = snapshot(self.library.photos)
        assert self.library.scan()["written"] == status["written"] and snapshot(self.library.photos) == before

    def check_name(self, photo, shot, name):
        self.names_seen.setdefault(shot, set()).add(name or "")
        confirmed, rejected = self.model.verdict(shot)
        if confirmed and self.is_written(shot):
            assert name == self.model.name(confirmed) or (name is None and self.face(photo)["doubt"]), photo
        elif name:
            person = self.model.called(name)
            assert person and person not in rejected and confirmed in (None, person), photo
            lookalikes = {own for own in (*self.shots.values(), ("Tony_Blair", "reference")) if own[0] == shot[0]}
            assert any(self.model.verdict(own)[0] is person for own in lookalikes), f"{photo} has a wrong name"

    def is_written(self, shot):
        """Someone who is known only from a viewer is not written into other files."""
        return shot not in self.edited_in_viewer or len(self.copies(shot)) == 1

    def check_other_files(self):
        """No name is out of date in left-behind sidecars, conflict copies, or photos that a viewer saved into."""
        for path in (path for path in self.library.photos.rglob("*") if path.is_file()):
            packet = packet_of(path)
            said = {region.name for region in MWG.regions(packet) if region.name}
            assert all(map(self.model.called, said)), path
            assert set(packet.texts("dc:subject")) - {"Rome"} <= said, path
            shot = next((own for own in self.shots.values() if packet.text("dc:source") == f"Caption {own[1]}"), None)
            if said and shot and path not in map(shown_file, self.shots):
                confirmed, rejected = self.model.verdict(shot)
                person = self.model.called(region_name(path))
                assert person not in rejected and confirmed in (None, person), path


@pytest.mark.slow
def test_the_files_say_what_the_latest_decisions_say(in_process, graphs):
    need_shared()
    Life.graphs = graphs
    options = settings(
        max_examples=SEQUENCES,
        stateful_step_count=30,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
        report_multiple_bugs=False,
    )
    run_state_machine_as_test(seed(SEED)(Life), settings=options)
