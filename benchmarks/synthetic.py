"""A large index with no photos behind it, made from the vectors of a scanned lfw library.

Each person's centre is drawn from the normal distribution of the real people's centres. Each face is that centre,
moved along a random walk of one step a year, plus a blend of two real faces' offsets from their own centres.
Three people have a twentieth of the faces each, and the rest fall off by Zipf's law. A sixth are strangers seen once.
A photo holds two faces on average, of people who meet at random.
"""

import json
import os
from collections import defaultdict
from pathlib import Path

import numpy as np

from facetagd.config.load import load
from facetagd.domain import ids
from facetagd.domain.decision import Kind, Source
from facetagd.domain.person import Subject
from facetagd.recognition.affinity import YEAR
from facetagd.recognition.index import unit
from facetagd.store import database, decisions

YEARS, DRIFT = 20, 0.12
NAMED, CONFIRMED = 40, 12


def real_people(library: Path) -> list[np.ndarray]:
    """The vectors of each person in a scanned lfw library, from the face at the centre of each photo."""
    truth = {photo["path"]: photo for photo in map(json.loads, (library / "truth.jsonl").read_text().splitlines())}
    people = defaultdict(list)
    for directory, name, vector in database.connect(library / "state").execute(
        """SELECT directory, name, vector FROM sightings JOIN vectors ON face_id = id
        WHERE 0.5 BETWEEN x AND x + w AND 0.5 BETWEEN y AND y + h AND quality > 0"""
    ):
        people[truth[os.fsdecode(directory + name)]["faces"][0]["person"]].append(np.frombuffer(vector, "f4"))
    return [np.array(vectors) for vectors in people.values()]


def into_pictures(people: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deal a sequence of faces into pictures, with nobody twice in one. Returns each face's picture number."""
    pictures, present, number = [], set(), 0
    for person, ends in zip(people.tolist(), (rng.random(len(people)) < 0.5).tolist(), strict=True):
        if ends or person in present:
            present, number = set(), number + 1
        present.add(person)
        pictures.append(number)
    return np.array(pictures)


def invent(real: list[np.ndarray], count: int, seed: int) -> tuple[np.ndarray, ...]:
    """Make up `count` faces that resemble the real ones. Returns each face's vector, person, year and picture."""
    rng = np.random.default_rng(seed)
    centres = np.array([unit(own.mean(axis=0)) for own in real])
    offsets = np.concatenate([(own - own.mean(axis=0)) * (1 - 1 / len(own)) ** -0.5 for own in real if len(own) > 3])
    length = np.mean([np.linalg.norm(own.mean(axis=0)) for own in real if len(own) > 9])
    shares = 1 / np.arange(4, count // 25)
    shares = np.concatenate([[0.05] * 3, shares / shares.sum() * (0.85 - 1 / 6)])
    people = rng.choice(len(shares), count - count // 6, p=shares / shares.sum())
    people = rng.permutation(np.concatenate([people, len(shares) + np.arange(count // 6)]))
    spread = np.linalg.cholesky(np.cov(centres.T)).astype("f4")
    own = unit(centres.mean(axis=0) + rng.standard_normal((people.max() + 1, len(spread)), "f4") @ spread.T)
    walks = np.cumsum(DRIFT * unit(rng.standard_normal((1000, YEARS, len(spread)), "f4") @ spread.T), axis=1)
    pictures = into_pictures(people, rng)
    years, vectors = rng.integers(YEARS, size=count + 1)[pictures], np.empty((count, len(spread)), "f4")
    for rows in np.array_split(np.arange(count), count // 50_000 + 1):
        looks = unit(own[people[rows]] + walks[people[rows] % 1000, years[rows]])
        blend = offsets[rng.integers(len(offsets), size=(2, len(rows)))].sum(axis=0) * 0.5**0.5
        vectors[rows] = unit(length * looks + blend)
    return vectors, people, years, pictures


def fill(library: Path, vectors: np.ndarray, people: np.ndarray, years: np.ndarray, pictures: np.ndarray) -> None:
    """Add invented faces to a library's database, under the offline folder `gone`. The commonest people are named."""
    config = load(library / "config.yaml")
    db, namespace, rng = database.connect(config.state_dir), config.models.load().namespace, np.random.default_rng(0)
    crop, first = db.value("SELECT jpeg FROM crops"), 1_000_000
    numbers = range(first, first + len(vectors))
    shown, starts = np.unique(first + pictures, return_index=True)
    shown, taken = shown.tolist(), ((30 + years[starts] + rng.random(len(starts))) * YEAR).tolist()
    places = (np.arange(len(pictures)) - np.searchsorted(pictures, pictures)).tolist()
    with db.transaction():
        folder = db.execute("INSERT INTO folders VALUES (NULL, ?, 'library', 'gone', NULL)", (bytes(library / "gone"),))
        db.executemany(
            "INSERT INTO pictures VALUES (?1, ?1, 4032, 3024, 1, ?2, NULL, NULL)", zip(shown, taken, strict=True)
        )
        db.executemany("INSERT INTO analyses VALUES (?, ?)", ((n, namespace) for n in shown))
        db.executemany(
            """INSERT INTO photos (folder_id, directory, name, size, mtime_ns, sidecars, owns_stem, status, due,
            priority, picture_id) VALUES (?, ?, ?, 1, 1, '[]', 1, 'done', 0, 0, ?)""",
            ((folder.lastrowid, b"%d/" % (n // 200), b"%d.jpg" % n, n) for n in shown),
        )
        db.executemany(
            "INSERT OR IGNORE INTO faces VALUES (?, ?, ?, ?, ?, 0.4, 0.03, 0.04, x'', 0.9, ?, '')",
            (
                (n, f"{ids.FACE}{n}", first + picture, namespace, place / 30, 0.1 if n % 20 == 0 else 0.9)
                for n, picture, place in zip(numbers, pictures.tolist(), places, strict=True)
            ),
        )
        db.executemany("INSERT INTO vectors VALUES (?, ?)", zip(numbers, map(bytes, vectors), strict=True))
        small = crop[: crop.index(b"\xff\xda") + 20] + b"\xff\xd9"  # a blank picture, to spare the disk
        db.executemany("INSERT INTO crops VALUES (?, ?)", ((n, small) for n in numbers))
    for person in range(NAMED):
        faces = first + np.flatnonzero(people == person)[:CONFIRMED]
        decisions.decide(db, Kind.CONFIRM, Source.COMMAND, faces.tolist(), Subject(f"p{person}", f"Synthetic {person}"))
    db.close()
