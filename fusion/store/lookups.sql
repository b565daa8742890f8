-- Whatever is worked out from the tables of schema.sql. A library that lacks it gets it when it is
-- opened, and any reader of the format can use one that has it. A blank line ends a statement.
CREATE INDEX IF NOT EXISTS reports_by_source ON reports (json_extract(details, '$.source'));

-- The reports that wait for vectors, so that finding them takes no look at the others.
CREATE TABLE IF NOT EXISTS pending (
    report INTEGER PRIMARY KEY REFERENCES reports ON DELETE CASCADE
);

INSERT OR IGNORE INTO pending
SELECT number FROM reports WHERE number NOT IN (SELECT report FROM encodings);

CREATE TRIGGER IF NOT EXISTS await_vectors AFTER INSERT ON reports BEGIN
    INSERT INTO pending VALUES (new.number);
END;

CREATE TRIGGER IF NOT EXISTS receive_vectors AFTER INSERT ON encodings BEGIN
    DELETE FROM pending WHERE report = new.report;
END;
