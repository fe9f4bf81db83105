-- People get ids. person_ids.py fills the new table of decisions from the old one.

ALTER TABLE decisions RENAME TO decisions_by_name;
DROP INDEX decisions_by_undone;
DROP INDEX decisions_by_claim;
DROP INDEX decisions_by_kind;
DROP INDEX decisions_by_batch;

CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    claim TEXT, -- the statement in its source that made it
    person TEXT, -- the name as it was given. Both names are erased when the person is forgotten.
    new_name TEXT,
    undoes INTEGER, -- the decision that this one undoes, redoes, suspends or resumes
    batch INTEGER, -- the first decision of the same action, if this is a later one
    person_id TEXT,
    target_id TEXT, -- who is kept in a merge
    -- The trigger below keeps these three.
    undone_by TEXT, -- a source
    suspended INTEGER NOT NULL DEFAULT 0,
    changed REAL -- when it was last undone or redone
);
CREATE INDEX decisions_by_claim ON decisions (source, claim);
CREATE INDEX decisions_by_kind ON decisions (kind);
CREATE INDEX decisions_by_batch ON decisions (batch) WHERE batch IS NOT NULL;
CREATE INDEX decisions_by_person ON decisions (person_id) WHERE person_id IS NOT NULL;

-- Each id, with the decision that first used it and so gave the first name
CREATE TABLE people (id TEXT PRIMARY KEY, decision_id INTEGER NOT NULL) WITHOUT ROWID;

CREATE TRIGGER decision_made AFTER INSERT ON decisions
BEGIN
    INSERT OR REPLACE INTO notes SELECT 'people_version', random()
    WHERE new.kind IN ('rename', 'merge', 'forget') OR new.undoes IS NOT NULL
        OR (new.person_id IS NOT NULL AND new.person_id NOT IN (SELECT id FROM people));
    INSERT OR IGNORE INTO people SELECT new.person_id, new.id WHERE new.person_id IS NOT NULL;
    UPDATE decisions SET
        changed = CASE WHEN new.kind IN ('undo', 'redo') THEN new.time ELSE changed END,
        undone_by = CASE new.kind WHEN 'undo' THEN new.source WHEN 'redo' THEN NULL ELSE undone_by END,
        suspended = CASE new.kind WHEN 'suspend' THEN 1 WHEN 'resume' THEN 0 ELSE suspended END
    WHERE id = new.undoes;
END;

ALTER TABLE conclusions ADD COLUMN person_id TEXT;

-- Faces that were taken for one person when a command last listed them, and for another since
CREATE TABLE reassigned (face_id INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE, person_id TEXT NOT NULL);

-- The ledger. `finished` is now 1 once the outcome is known.

ALTER TABLE writes ADD COLUMN failed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE writes ADD COLUMN originals TEXT; -- JSON: other programs' texts that this write overruled, by hash
UPDATE writes SET finished = (finished = 2);

CREATE TABLE originals (hash TEXT PRIMARY KEY, text TEXT NOT NULL) WITHOUT ROWID; -- those of all writes

-- Pictures and photos

ALTER TABLE pictures ADD COLUMN thumbnail BLOB; -- a few grey pixels, to tell an edit from another photo

-- A picture, and one from which it was made by an edit
CREATE TABLE edits (
    picture_id INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE,
    earlier TEXT NOT NULL,
    PRIMARY KEY (picture_id, earlier)
) WITHOUT ROWID;

-- The same face in a picture and in an edit of it. Each pair stands here both ways round.
CREATE TABLE same_faces (
    face_id INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE,
    other_id INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE,
    PRIMARY KEY (face_id, other_id)
) WITHOUT ROWID;
CREATE INDEX same_faces_by_other ON same_faces (other_id);
CREATE INDEX edits_by_earlier ON edits (earlier);

ALTER TABLE folders ADD COLUMN identity TEXT; -- its device and inode, when it last held photos

ALTER TABLE photos ADD COLUMN ctime_ns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE photos ADD COLUMN camera_time REAL;
ALTER TABLE photos ADD COLUMN sidecar_time REAL; -- a time of capture that was corrected in a viewer
ALTER TABLE photos ADD COLUMN record_in_photo INTEGER NOT NULL DEFAULT 0; -- it holds names of ours itself
ALTER TABLE photos ADD COLUMN access TEXT; -- who could read it when its sidecars last got their readers
ALTER TABLE photos ADD COLUMN outdated TEXT; -- why one of its files still says what was taken back
UPDATE photos SET camera_time = (SELECT taken FROM pictures WHERE id = picture_id);
CREATE INDEX photos_outdated ON photos (id) WHERE outdated IS NOT NULL;

-- Photos that were moved or deleted, with the names that other programs had put on them
CREATE TABLE departed (
    picture_id INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE,
    name BLOB NOT NULL,
    heard TEXT,
    PRIMARY KEY (picture_id, name)
) WITHOUT ROWID;
CREATE INDEX departed_by_name ON departed (name);

-- Entries of our record in a file that the ledger does not know. They wait to become decisions.
CREATE TABLE recorded (face_id INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE, entry TEXT NOT NULL);

-- Files that may carry our record, and are not those of a photo that we can read
CREATE TABLE leftovers (
    path BLOB PRIMARY KEY,
    photo BLOB, -- whose sidecar it was, if that photo has gone
    fingerprint TEXT, -- of the picture that its record is about
    stamp TEXT, -- JSON, from when it was last read
    due INTEGER NOT NULL DEFAULT 1,
    outdated TEXT -- why it may still say what was taken back
);
CREATE INDEX leftovers_by_picture ON leftovers (fingerprint);
CREATE INDEX leftovers_due ON leftovers (due) WHERE due;
INSERT INTO leftovers (path, photo, fingerprint) SELECT path, photo, fingerprint FROM orphans;
DROP TABLE orphans;

-- These are read once more, with no new analysis: to bring our record up to date, for the date in a sidecar,
-- and for the right XMP and orientation of a HEIC.
UPDATE photos SET status = 'pending', priority = 0
WHERE status = 'done' AND folder_id IN (SELECT id FROM folders WHERE role = 'library') AND (
    has_record OR sidecars != '[]' OR picture_id IN (SELECT pictures.id FROM pictures JOIN writes USING (fingerprint))
    OR lower(CAST(substr(name, -4) AS TEXT)) IN ('heic', 'heif', '.hif', 'avif')
);
DELETE FROM listings;
DELETE FROM notes WHERE key IN ('concluded', 'overview', 'counted', 'journal_tail');
