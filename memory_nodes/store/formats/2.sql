-- What format 2 adds to format 1.

-- Evidence.

CREATE TABLE remarks (
    id INTEGER PRIMARY KEY,
    stay TEXT NOT NULL,
    kind TEXT NOT NULL,  -- state, switched, name, actor or caption
    text TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    source TEXT NOT NULL,  -- a camera, a model, or the user
    keyframe TEXT REFERENCES anchors,
    learnt INTEGER NOT NULL
);
CREATE INDEX remarks_by_stay ON remarks (stay);

CREATE TABLE tracks (
    id TEXT PRIMARY KEY,
    stay TEXT,  -- the one that a carried thing left; NULL for a passer-by
    label TEXT NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    waypoints TEXT NOT NULL,  -- JSON: rows of milliseconds since the start, and x, y and z in millimetres
    keyframe TEXT REFERENCES anchors,
    learnt INTEGER NOT NULL
);
CREATE INDEX tracks_by_stay ON tracks (stay, ended);

CREATE TABLE lessons (  -- names that were taught with a picture of a thing that had not been seen
    name TEXT PRIMARY KEY,
    stamp INTEGER NOT NULL,
    model TEXT NOT NULL,
    embedding BLOB NOT NULL,  -- float16
    palette BLOB NOT NULL  -- float16
);

CREATE TABLE room_names (
    id INTEGER PRIMARY KEY,
    room TEXT NOT NULL UNIQUE REFERENCES rooms,
    name TEXT NOT NULL
);

-- Derived.

ALTER TABLE summaries ADD COLUMN elusive INTEGER NOT NULL DEFAULT 0;  -- often missed by good looks

CREATE TABLE rooms (
    id TEXT PRIMARY KEY,
    current INTEGER NOT NULL,  -- 0 once it has become part of another
    first_seen INTEGER NOT NULL,
    last_seen INTEGER NOT NULL,
    shape TEXT NOT NULL,  -- JSON: floor, centre, area, outline, doors, frontiers, and where the cells lie
    cells BLOB NOT NULL  -- zlib: one bit for each 10 cm cell
);

CREATE TABLE revisions (  -- each stay's latest change, so that a reader need only read what is new
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    stay TEXT NOT NULL UNIQUE
);
