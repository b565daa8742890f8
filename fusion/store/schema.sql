CREATE TABLE library (
    encoder TEXT NOT NULL,
    encoder_revision TEXT NOT NULL,
    encoder_fingerprint TEXT NOT NULL,
    -- Rises with every write, so that a reader can tell in one look that nothing has changed.
    generation INTEGER NOT NULL
);

-- A row is never updated: a changed report gets a new number, and no number is used twice.
CREATE TABLE reports (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    facts TEXT NOT NULL,    -- JSON
    details TEXT NOT NULL,  -- JSON: aliases, url, source, inferred, page_starts
    document TEXT,          -- a name in files/
    title TEXT NOT NULL,
    cause TEXT NOT NULL,
    labels TEXT NOT NULL,   -- ids, facts and captions, as words to search
    text TEXT NOT NULL
);
CREATE INDEX reports_by_document ON reports (document) WHERE document IS NOT NULL;
CREATE INDEX reports_by_source ON reports (json_extract(details, '$.source'));

-- Ids and aliases, case-folded. A bare number may name several reports.
CREATE TABLE names (
    name TEXT NOT NULL,
    report INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
    PRIMARY KEY (name, report)
) WITHOUT ROWID;
CREATE INDEX names_by_report ON names (report);

CREATE TABLE photos (
    report INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
    position INTEGER NOT NULL,
    file TEXT,  -- a name in files/
    page INTEGER,
    caption TEXT NOT NULL,
    source TEXT NOT NULL,
    encoder TEXT NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (report, position)
);
CREATE INDEX photos_by_file ON photos (file);

-- By id, not number: a changed report keeps its old vectors here until it is encoded again.
CREATE TABLE encodings (
    id TEXT PRIMARY KEY,
    report INTEGER NOT NULL UNIQUE,
    stamp INTEGER NOT NULL,  -- a digest of the pieces, by which an index knows that it is current
    width INTEGER NOT NULL,
    pieces BLOB NOT NULL,  -- fusion.reports.encoding.PIECE records
    vectors BLOB NOT NULL  -- little-endian float16
);
CREATE INDEX stamps ON encodings (report, stamp);

-- The reports that wait for vectors, so that finding them takes no look at the others.
CREATE TABLE pending (report INTEGER PRIMARY KEY REFERENCES reports ON DELETE CASCADE);
CREATE TRIGGER await_vectors AFTER INSERT ON reports BEGIN
    INSERT INTO pending VALUES (new.number);
END;
CREATE TRIGGER receive_vectors AFTER INSERT ON encodings BEGIN
    DELETE FROM pending WHERE report = new.report;
END;

CREATE VIRTUAL TABLE words USING fts5 (
    title, cause, labels, text,
    content = reports, content_rowid = number,
    tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TRIGGER index_words AFTER INSERT ON reports BEGIN
    INSERT INTO words (rowid, title, cause, labels, text)
    VALUES (new.number, new.title, new.cause, new.labels, new.text);
END;
CREATE TRIGGER forget_words AFTER DELETE ON reports BEGIN
    INSERT INTO words (words, rowid, title, cause, labels, text)
    VALUES ('delete', old.number, old.title, old.cause, old.labels, old.text);
END;
