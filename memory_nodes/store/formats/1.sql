-- Times are int64 nanoseconds. `learnt` is the wall clock at which a row was written.

CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- Evidence: appended, and never rewritten except to extend an interval.

CREATE TABLE visits (
    id INTEGER PRIMARY KEY,
    camera TEXT NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    clock_offset INTEGER NOT NULL  -- memory time minus the camera's stamp
);

CREATE TABLE frames (
    stamp INTEGER NOT NULL,  -- as the camera gave it
    digest INTEGER NOT NULL,  -- of the camera's name and the content
    PRIMARY KEY (stamp, digest)
) WITHOUT ROWID;

CREATE TABLE anchors (
    id TEXT PRIMARY KEY,
    stamp INTEGER NOT NULL,
    visit INTEGER NOT NULL REFERENCES visits,
    camera TEXT NOT NULL,
    intrinsics TEXT NOT NULL,  -- JSON: fx, fy, cx, cy, width, height
    world_from_camera BLOB NOT NULL  -- 16 float64, row-major
);

CREATE TABLE pictures (
    anchor TEXT PRIMARY KEY REFERENCES anchors,
    colour BLOB NOT NULL,  -- JPEG
    depth BLOB NOT NULL  -- 16-bit PNG, millimetres
);

CREATE TABLE picture_vectors (
    anchor TEXT PRIMARY KEY REFERENCES pictures ON DELETE CASCADE,
    model TEXT NOT NULL,
    embedding BLOB NOT NULL  -- float16
);

CREATE TABLE sightings (
    id INTEGER PRIMARY KEY,
    stay TEXT NOT NULL,
    anchor TEXT NOT NULL REFERENCES anchors,
    learnt INTEGER NOT NULL,
    model TEXT NOT NULL,
    box TEXT NOT NULL,  -- JSON
    votes TEXT NOT NULL,  -- JSON
    role TEXT NOT NULL,
    strength REAL NOT NULL,
    embedding BLOB NOT NULL,  -- float16
    palette BLOB NOT NULL,  -- float16
    points BLOB NOT NULL,  -- float32, camera frame
    sample_points BLOB NOT NULL,  -- float32, camera frame
    sample_colours BLOB NOT NULL,
    sample_kinds BLOB NOT NULL
);
CREATE INDEX sightings_by_stay ON sightings (stay);

CREATE TABLE evidence (
    id INTEGER PRIMARY KEY,
    stay TEXT NOT NULL,
    kind TEXT NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER NOT NULL,
    learnt INTEGER NOT NULL,
    source TEXT NOT NULL,
    other TEXT
);
CREATE INDEX evidence_by_stay ON evidence (stay, kind, since);

-- Derived from the evidence.

CREATE TABLE keyframes (
    anchor TEXT PRIMARY KEY REFERENCES anchors,
    looked INTEGER,
    superseded INTEGER,
    held BLOB NOT NULL  -- 8x8 int64
);

CREATE TABLE aliases (id TEXT PRIMARY KEY, stay TEXT NOT NULL) WITHOUT ROWID;  -- every id ever given, to its stay
CREATE INDEX aliases_by_stay ON aliases (stay);

CREATE TABLE stays (
    id TEXT PRIMARY KEY,
    object TEXT NOT NULL,
    first_seen INTEGER NOT NULL,
    last_seen INTEGER NOT NULL,
    vacant INTEGER,
    gone INTEGER,
    previous TEXT,
    relations TEXT NOT NULL  -- JSON
);
CREATE INDEX stays_by_object ON stays (object);

CREATE TABLE summaries (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,  -- new with each change, so that readers can cache
    stay TEXT NOT NULL UNIQUE REFERENCES stays ON DELETE CASCADE,
    votes TEXT NOT NULL,  -- JSON
    role TEXT NOT NULL,
    strength REAL NOT NULL,
    confidence REAL NOT NULL,
    keyframe TEXT NOT NULL REFERENCES anchors,
    box TEXT NOT NULL,  -- JSON
    whole INTEGER NOT NULL,
    corners BLOB NOT NULL,  -- 6 float64, world frame
    embedding BLOB NOT NULL,  -- float16
    palette BLOB NOT NULL,  -- float16
    points BLOB NOT NULL  -- float32, world frame
);

CREATE TABLE blocks (
    x INTEGER NOT NULL,
    y INTEGER NOT NULL,
    z INTEGER NOT NULL,
    voxels BLOB NOT NULL,  -- zlib: 512 int8 of occupancy, then RGB for each that is above 0
    PRIMARY KEY (x, y, z)
);

CREATE TABLE block_visits (
    x INTEGER NOT NULL,
    y INTEGER NOT NULL,
    z INTEGER NOT NULL,
    seen INTEGER NOT NULL,
    keyframe INTEGER NOT NULL,  -- the anchor's id as a number; 0 for none
    PRIMARY KEY (x, y, z)
) WITHOUT ROWID;
