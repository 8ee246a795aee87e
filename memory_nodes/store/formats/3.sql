-- What format 3 adds to format 2.

-- Evidence.

CREATE TABLE deeds (  -- what the robot or a person reported of a thing
    id INTEGER PRIMARY KEY,
    stay TEXT NOT NULL,
    learnt INTEGER NOT NULL,
    kind TEXT NOT NULL,  -- held, put, there, gone, opened or closed
    stamp INTEGER NOT NULL,
    source TEXT NOT NULL,
    text TEXT NOT NULL,
    actor TEXT NOT NULL,  -- empty if it does not say who did it
    relation TEXT NOT NULL,  -- on, in, under or near; empty for none
    holder TEXT,  -- the stay that the relation is to
    place TEXT NOT NULL,  -- what that, or the part of the thing that was opened, is called
    position TEXT NOT NULL,  -- JSON: from the holder's centre, or else in the world frame
    spots TEXT NOT NULL,  -- JSON: where it would be in sight, in the world frame
    failure TEXT,  -- why the attempt failed; NULL if it did not
    refuted INTEGER  -- when those spots were seen without it
);
CREATE INDEX deeds_by_stay ON deeds (stay);
CREATE INDEX deeds_by_stamp ON deeds (stamp);

CREATE TABLE entries (  -- each time that the robot came into a room
    stamp INTEGER PRIMARY KEY,
    room TEXT NOT NULL REFERENCES rooms
);

CREATE TABLE notes (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,  -- fact, preference or episode
    text TEXT NOT NULL,
    about TEXT,  -- an object's or a room's id
    author TEXT NOT NULL,
    private INTEGER NOT NULL,  -- 1 if it is for its author alone
    time INTEGER NOT NULL,
    learnt INTEGER NOT NULL
);
CREATE INDEX notes_by_about ON notes (about);

CREATE TABLE watches (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    text TEXT NOT NULL,  -- as it was asked for
    kind TEXT NOT NULL,  -- change, sight, entry or matters
    query TEXT NOT NULL,  -- JSON: a typed query
    message TEXT NOT NULL,
    once INTEGER NOT NULL,
    since INTEGER NOT NULL,
    method TEXT NOT NULL,  -- for matters: model or rule
    state BLOB NOT NULL  -- what its trigger has learnt
);

CREATE TABLE occurrences (  -- what each watch has met. They outlive it
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    watch TEXT NOT NULL,
    agent TEXT NOT NULL,
    key TEXT NOT NULL,  -- the same however often the occurrence is met
    kind TEXT NOT NULL,
    time INTEGER NOT NULL,
    text TEXT NOT NULL,
    entities TEXT NOT NULL,  -- JSON: rows of id, role and label
    handed TEXT NOT NULL,  -- JSON: ids
    score REAL NOT NULL,
    woke INTEGER NOT NULL,
    useful INTEGER,  -- the planner's feedback
    used TEXT NOT NULL,  -- JSON: the ids that it needed
    UNIQUE (watch, key)
);

-- Derived.

CREATE VIRTUAL TABLE note_words USING fts5(text, content=notes, content_rowid=number, tokenize=porter);
CREATE TRIGGER note_added AFTER INSERT ON notes BEGIN
    INSERT INTO note_words (rowid, text) VALUES (new.number, new.text);
END;
CREATE TRIGGER note_dropped AFTER DELETE ON notes BEGIN
    INSERT INTO note_words (note_words, rowid, text) VALUES ('delete', old.number, old.text);
END;

-- What users have decided. Ids are random, so that the rows of two memories can be united.

CREATE TABLE corrections (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,  -- rename, merge, split, reject, retract or pin
    source TEXT NOT NULL,
    learnt INTEGER NOT NULL,
    rulings TEXT NOT NULL,  -- JSON: rows of a kind, a stay, and another stay or a label
    since INTEGER,  -- the period that is retracted
    until INTEGER,
    undone INTEGER  -- the wall clock at which it was
) WITHOUT ROWID;
CREATE VIEW retractions (opens, closes) AS SELECT since, until FROM corrections WHERE since NOTNULL AND undone ISNULL;

CREATE TABLE erasures (  -- what was forgotten, so that no merge brings it back
    id TEXT PRIMARY KEY,
    learnt INTEGER NOT NULL,
    scope TEXT NOT NULL  -- JSON: ids, boxes, times, and digests of words
) WITHOUT ROWID;

CREATE TABLE zones (  -- nothing in these is stored
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    boxes TEXT NOT NULL,  -- JSON: low and high corners
    lifted INTEGER  -- the wall clock at which it was
) WITHOUT ROWID;

-- What corrected poses are compared with. Without these rows, only poses at the keyframes' own times can be used.

CREATE TABLE trails (  -- the way that the robot reported in the last week, as few waypoints
    stamp INTEGER NOT NULL,
    visit INTEGER NOT NULL REFERENCES visits ON DELETE CASCADE,
    joined INTEGER NOT NULL,  -- 1 if the way from the waypoint before was seen, and straight
    camera BLOB NOT NULL,  -- 7 float64: position and quaternion, in the source's frame
    base BLOB NOT NULL,  -- 7 float32: the robot's base, in the camera's frame
    PRIMARY KEY (stamp, visit)
) WITHOUT ROWID;

CREATE TABLE origins (  -- where the source's frame lay in each visit
    visit INTEGER PRIMARY KEY REFERENCES visits ON DELETE CASCADE,
    world_from_source BLOB NOT NULL  -- 16 float64
);

CREATE TABLE placings (  -- the pose that the latest correction gave for an anchor, before it was aligned
    anchor TEXT PRIMARY KEY REFERENCES anchors ON DELETE CASCADE,
    told BLOB NOT NULL  -- 16 float64
) WITHOUT ROWID;

-- What lets memories be merged in any order, and again.

CREATE TABLE dropped (id TEXT PRIMARY KEY) WITHOUT ROWID;  -- notes and watches that a copy must not bring back
CREATE TRIGGER note_lapsed AFTER DELETE ON notes BEGIN REPLACE INTO dropped VALUES (old.id); END;
CREATE TRIGGER note_renewed AFTER INSERT ON notes BEGIN DELETE FROM dropped WHERE id = new.id; END;
CREATE TRIGGER watch_lapsed AFTER DELETE ON watches BEGIN REPLACE INTO dropped VALUES (old.id); END;

ALTER TABLE room_names ADD COLUMN learnt INTEGER NOT NULL DEFAULT 0;
UPDATE room_names SET learnt = id;

CREATE TABLE batches (  -- anchors that were taken into one file between two merges
    id TEXT PRIMARY KEY,
    parents TEXT NOT NULL,  -- JSON: the latest batches that the file had by then
    anchors TEXT NOT NULL  -- JSON
) WITHOUT ROWID;

CREATE TABLE voxel_times (  -- for a block that was merged from sights of different times
    x INTEGER NOT NULL,
    y INTEGER NOT NULL,
    z INTEGER NOT NULL,
    seen INTEGER NOT NULL,  -- the row counts until the block is seen again
    times BLOB NOT NULL,  -- zlib: 512 int64
    PRIMARY KEY (x, y, z)
) WITHOUT ROWID;

CREATE TABLE surveys (  -- each room as a robot drew it, before a merge drew it anew; NULL if none did
    id TEXT PRIMARY KEY REFERENCES rooms ON DELETE CASCADE,
    current INTEGER,
    first_seen INTEGER,
    last_seen INTEGER,
    shape TEXT,
    cells BLOB,
    became TEXT  -- the row counts while the room is still this
);
