-- Paths are BLOBs, since a file name need not be UTF-8. Boxes are fractions of the upright picture.

CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL); -- JSON

-- Evidence. If it is lost, the photos are analysed again.

CREATE TABLE folders (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,
    role TEXT NOT NULL CHECK (role IN ('library', 'people')),
    offline TEXT -- why
);

CREATE TABLE pictures (
    id INTEGER PRIMARY KEY,
    fingerprint TEXT NOT NULL UNIQUE,
    width INTEGER NOT NULL, -- of the stored pixels
    height INTEGER NOT NULL,
    orientation INTEGER NOT NULL,
    taken REAL, -- the camera's clock, read as UTC
    unseen_since REAL -- when no photo was left that shows it
);

CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder_id INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    directory BLOB NOT NULL, -- from the folder: empty, or ending in a slash
    name BLOB NOT NULL,
    size INTEGER NOT NULL,
    mtime_ns INTEGER NOT NULL,
    sidecars TEXT NOT NULL, -- JSON: the name, size and mtime_ns of each
    owns_stem INTEGER NOT NULL, -- IMG.xmp would be its own
    status TEXT NOT NULL CHECK (status IN ('pending', 'done', 'failed', 'unreadable')),
    due REAL NOT NULL, -- when a pending photo will have settled
    priority INTEGER NOT NULL,
    error TEXT,
    picture_id INTEGER REFERENCES pictures, -- the last that it showed
    description BLOB, -- the XMP that seeds its sidecars
    heard TEXT, -- JSON: the names that other programs had put on its faces when it was last read
    has_record INTEGER NOT NULL DEFAULT 0, -- one of its files held our record when it was last read
    places TEXT, -- where its names stand, if it has any; see domain/viewers.py
    retag INTEGER NOT NULL DEFAULT 0, -- its files may no longer say what they should
    tag_error TEXT,
    not_embedded TEXT, -- why its names went into a sidecar instead
    would TEXT, -- what a dry run found to change
    UNIQUE (folder_id, directory, name)
);
CREATE INDEX photos_by_picture ON photos (picture_id);
CREATE INDEX photos_pending ON photos (priority, mtime_ns) WHERE status = 'pending';
CREATE INDEX photos_to_retag ON photos (priority, mtime_ns) WHERE retag;

CREATE TABLE passed_over (
    folder_id INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    directory BLOB NOT NULL,
    counts TEXT NOT NULL, -- JSON: the files that are no photos, by suffix
    PRIMARY KEY (folder_id, directory)
) WITHOUT ROWID;

-- The sidecars of photos that are gone. Those that are wholly ours are to be deleted.
CREATE TABLE orphans (path BLOB PRIMARY KEY, photo BLOB NOT NULL, fingerprint TEXT NOT NULL);

CREATE TABLE analyses (
    picture_id INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE,
    namespace TEXT NOT NULL,
    PRIMARY KEY (picture_id, namespace)
) WITHOUT ROWID;

CREATE TABLE faces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT NOT NULL, -- the id that owners see
    picture_id INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE,
    namespace TEXT NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    w REAL NOT NULL,
    h REAL NOT NULL,
    landmarks BLOB NOT NULL, -- 5 x 2 little-endian float32
    detector_score REAL NOT NULL,
    quality REAL NOT NULL,
    UNIQUE (label, namespace)
);
CREATE INDEX faces_by_picture ON faces (picture_id);

CREATE TABLE vectors (face_id INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE, vector BLOB NOT NULL);
CREATE TABLE crops (face_id INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE, jpeg BLOB NOT NULL);

-- A face in a RAW file, and the same face in the JPEG of that shot, which speaks for both.
CREATE TABLE twins (
    face_id INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE,
    leader_id INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE
);
CREATE INDEX twins_by_leader ON twins (leader_id);

-- Decisions. They cannot be remade, so these tables are filled from the journal, and refer to no row above.

CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    claim TEXT, -- the statement in its source that made it
    person TEXT,
    new_name TEXT,
    undoes INTEGER
);
CREATE INDEX decisions_by_undone ON decisions (undoes);
CREATE INDEX decisions_by_claim ON decisions (source, claim);
CREATE INDEX decisions_by_kind ON decisions (kind);

CREATE TABLE marks (
    decision_id INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    w REAL NOT NULL,
    h REAL NOT NULL
);
CREATE INDEX marks_by_picture ON marks (fingerprint);
CREATE INDEX marks_by_decision ON marks (decision_id);

-- The ledger, also filled from the journal. A row is an intent: the file's hash tells whether it took effect.

CREATE TABLE writes (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    photo BLOB NOT NULL,
    fingerprint TEXT NOT NULL,
    path BLOB NOT NULL, -- the photo's own, or a sidecar's
    names TEXT NOT NULL, -- JSON
    record TEXT NOT NULL, -- JSON: our record in the file
    sha256_before TEXT, -- NULL if there was no file
    sha256_after TEXT, -- NULL if it was deleted
    replaced BLOB, -- the bytes that held its XMP; NULL if there were none, or if an earlier write left them
    finished INTEGER NOT NULL DEFAULT 0 -- 1 once no temporary file can be left, 2 if it is known to have succeeded
);
CREATE INDEX writes_by_photo ON writes (photo);
CREATE INDEX writes_by_path ON writes (path);
CREATE INDEX writes_by_picture ON writes (fingerprint);
CREATE INDEX writes_by_result ON writes (sha256_after);
CREATE INDEX writes_unfinished ON writes (id) WHERE NOT finished;

-- Conclusions. If they are lost, they are computed again.

CREATE TABLE conclusions (
    face_id INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE,
    group_id TEXT,
    state TEXT NOT NULL CHECK (state IN ('confirmed', 'matched', 'suggested', 'unknown', 'ignored')),
    person TEXT,
    score REAL,
    doubt TEXT, -- why the owner should look at it
    written INTEGER NOT NULL -- its name belongs in the files
);
CREATE INDEX conclusions_by_group ON conclusions (group_id);

-- The faces on each contact sheet. They outlast their group, so that an id copied yesterday still works.
CREATE TABLE shown (
    group_id TEXT NOT NULL,
    face_id INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE,
    group_size INTEGER NOT NULL, -- when it was chosen
    PRIMARY KEY (group_id, face_id)
);
CREATE INDEX shown_by_face ON shown (face_id);

-- One row for each face in each photo of the library.
CREATE VIEW sightings AS
SELECT faces.*, photos.id AS photo_id, folders.path AS folder, directory, name, taken,
       group_id, coalesce(state, 'unknown') AS state, person, score, doubt, written
FROM faces
JOIN pictures ON pictures.id = faces.picture_id
JOIN photos ON photos.picture_id = faces.picture_id AND status != 'failed'
JOIN folders ON folders.id = folder_id AND role = 'library'
LEFT JOIN conclusions ON face_id = faces.id
WHERE namespace = (SELECT json_extract(value, '$') FROM notes WHERE key = 'namespace');
