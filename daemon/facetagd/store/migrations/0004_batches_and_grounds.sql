ALTER TABLE decisions ADD COLUMN batch INTEGER; -- the first decision of the same action, if this is a later one
CREATE INDEX decisions_by_batch ON decisions (batch) WHERE batch IS NOT NULL;

ALTER TABLE conclusions ADD COLUMN hindrance TEXT; -- why a suggestion is no match: a word of domain/face.py

CREATE TABLE recipes (id INTEGER PRIMARY KEY, model TEXT NOT NULL, thresholds TEXT NOT NULL, UNIQUE (model, thresholds));

-- What a match or a suggestion rested on, when it was made or last changed
CREATE TABLE grounds (
    face_id INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE,
    recipe_id INTEGER NOT NULL,
    facts TEXT NOT NULL -- JSON: the runner-up's score and nearest face, and then the faces that support it
);

-- So that they are concluded again, with their grounds
UPDATE conclusions SET hindrance = '' WHERE state IN ('matched', 'suggested');
DELETE FROM notes WHERE key IN ('concluded', 'overview', 'counted');
