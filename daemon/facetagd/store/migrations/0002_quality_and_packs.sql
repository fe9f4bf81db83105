ALTER TABLE faces ADD COLUMN flaws TEXT NOT NULL DEFAULT ''; -- why it is not clean: the words of vision/quality.py

ALTER TABLE conclusions ADD COLUMN repeats INTEGER; -- the first face of its burst, or of which it is a near copy

-- Two groups that may be one person
CREATE TABLE proposals (group_id TEXT NOT NULL, other_id TEXT NOT NULL, affinity REAL NOT NULL);

-- The matches that were written when the pack changed. The change itself withdraws none.
CREATE TABLE carried (
    face_id INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE, -- under the earlier pack
    namespace TEXT NOT NULL, -- of the later one
    person TEXT NOT NULL,
    since INTEGER NOT NULL, -- the last decision by then
    PRIMARY KEY (face_id, namespace)
) WITHOUT ROWID;

DELETE FROM notes WHERE key IN ('clustered', 'concluded');
