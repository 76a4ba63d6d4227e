package store

// migrations[n] takes a store from format n to n+1. One that was released never changes.
var migrations = []string{`
-- The narrow rows that lists and the queue read. Times are in nanoseconds throughout.
CREATE TABLE results (
	seq     INTEGER PRIMARY KEY AUTOINCREMENT,
	id      TEXT NOT NULL UNIQUE,
	kind    TEXT NOT NULL,
	status  TEXT NOT NULL,
	name    TEXT NOT NULL,
	target  TEXT NOT NULL,
	-- The process that works on it. A recording that a program has yet to make waits without one.
	owner   TEXT NOT NULL,
	stop    INTEGER NOT NULL DEFAULT 0,
	-- A person's answer to a result that is waiting.
	decision INTEGER NOT NULL DEFAULT 0,
	-- These repeat figures of the summary, to sort by.
	rps     REAL,
	p99     REAL,
	errors  REAL,
	spark   BLOB,
	summary TEXT NOT NULL
);
CREATE INDEX results_by_status ON results (status, seq);
CREATE INDEX results_by_name ON results (name, seq);

-- The requests stand apart because they may be large, and are written only once.
CREATE TABLE requests (
	result INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
	json   TEXT NOT NULL
);
CREATE TABLE documents (
	result INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
	json   TEXT NOT NULL
);
CREATE TABLE segments (
	result  INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
	segment INTEGER NOT NULL,
	json    TEXT NOT NULL,
	PRIMARY KEY (result, segment)
);
CREATE TABLE intervals (
	result     INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
	start      INTEGER NOT NULL,
	width      INTEGER NOT NULL,
	segment    INTEGER NOT NULL,
	role       TEXT NOT NULL,
	side       TEXT NOT NULL,
	succeeded  INTEGER NOT NULL,
	failed     INTEGER NOT NULL,
	unfinished INTEGER NOT NULL,
	not_sent   INTEGER NOT NULL,
	latency    BLOB NOT NULL,
	-- The target's own usage. What is zero was not seen.
	watched    INTEGER NOT NULL,
	cpu        INTEGER NOT NULL,
	memory     INTEGER NOT NULL,
	heap       INTEGER NOT NULL,
	threads    INTEGER NOT NULL
);
CREATE INDEX intervals_by_time ON intervals (result, start);

CREATE TABLE recordings (
	result INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
	packed BLOB NOT NULL
);

CREATE TABLE activity (
	seq  INTEGER PRIMARY KEY,
	json TEXT NOT NULL
);

CREATE TABLE revision (value INTEGER NOT NULL);
INSERT INTO revision VALUES (0);
CREATE TRIGGER result_added AFTER INSERT ON results BEGIN UPDATE revision SET value = value + 1; END;
CREATE TRIGGER result_changed AFTER UPDATE ON results BEGIN UPDATE revision SET value = value + 1; END;
CREATE TRIGGER result_removed AFTER DELETE ON results BEGIN UPDATE revision SET value = value + 1; END;
CREATE TRIGGER activity_added AFTER INSERT ON activity BEGIN UPDATE revision SET value = value + 1; END;
`}
