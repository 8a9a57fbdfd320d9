import { TYPE_OFFICE_FILES } from "../rows.js";

/** The schema of crawl.db, as the steps from each format to the next. Times are milliseconds since 1970. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE crawl (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE blobs (name TEXT PRIMARY KEY, bytes BLOB NOT NULL);
  CREATE TABLE runs (id INTEGER PRIMARY KEY, started_at INTEGER NOT NULL, ended_at INTEGER, ending TEXT);
  CREATE TABLE roots (url TEXT NOT NULL UNIQUE, source TEXT NOT NULL, folder TEXT, weight REAL);
  CREATE TABLE warcs (name TEXT PRIMARY KEY, length INTEGER NOT NULL) WITHOUT ROWID;

  CREATE TABLE hosts (
    name TEXT NOT NULL UNIQUE,
    pages INTEGER NOT NULL,
    last_request_at INTEGER NOT NULL,
    rest_until INTEGER NOT NULL,
    robots TEXT NOT NULL,
    lessons TEXT
  );

  CREATE TABLE domains (
    name TEXT PRIMARY KEY,
    trust REAL NOT NULL,
    given REAL NOT NULL,
    giving_pages INTEGER NOT NULL,
    pages INTEGER NOT NULL
  ) WITHOUT ROWID;

  CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    fingerprint INTEGER NOT NULL,
    key TEXT NOT NULL,
    spelling TEXT, -- the URL as it is sent, where that is not the key
    origin TEXT NOT NULL,
    auxiliary INTEGER NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,
    rule TEXT,
    ways INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    via INTEGER,
    in_queue INTEGER NOT NULL,
    priority REAL NOT NULL,
    evidence BLOB, -- doubles, little-endian
    duplicate_of INTEGER,
    soft_404 INTEGER NOT NULL,
    relevance REAL,
    extras TEXT, -- JSON of the fields that few URLs have
    visit INTEGER -- the current one
  );
  -- One priority queue for each origin.
  CREATE INDEX urls_queue ON urls (origin, priority DESC) WHERE in_queue;
  CREATE INDEX urls_left_out ON urls (origin, reason) WHERE reason IS NOT NULL;
  CREATE INDEX urls_copies ON urls (duplicate_of) WHERE duplicate_of IS NOT NULL;

  -- Tables with a hash for a key are kept in two tiers (see tiers.ts), and read through a view.
  CREATE TABLE tiers (tier INTEGER PRIMARY KEY);
  INSERT INTO tiers VALUES (0), (1);

  -- The seen set. It is exact because a lookup goes on to compare the key.
  CREATE TABLE seen_tiers (tier INTEGER, fingerprint INTEGER, url INTEGER, PRIMARY KEY (tier, fingerprint, url)) WITHOUT ROWID;
  CREATE VIEW seen AS SELECT fingerprint, url FROM tiers CROSS JOIN seen_tiers USING (tier);

  -- Of a mark that is in both tiers, the upper row counts.
  CREATE TABLE mark_tiers (tier INTEGER, mark INTEGER, fingerprint INTEGER NOT NULL, PRIMARY KEY (tier, mark)) WITHOUT ROWID;
  CREATE VIEW marks AS SELECT tiers.tier, mark, fingerprint FROM tiers CROSS JOIN mark_tiers USING (tier);

  CREATE TABLE visits (
    id INTEGER PRIMARY KEY,
    url INTEGER NOT NULL,
    run INTEGER NOT NULL,
    fetched_at INTEGER NOT NULL,
    aside INTEGER NOT NULL,
    not_modified INTEGER NOT NULL,
    status INTEGER,
    failure TEXT,
    media_type TEXT,
    charset TEXT,
    type TEXT,
    title TEXT,
    location TEXT,
    bytes INTEGER NOT NULL,
    digest BLOB,
    etag TEXT,
    last_modified TEXT,
    directives INTEGER NOT NULL,
    note TEXT,
    warc TEXT,
    warc_offset INTEGER,
    warc_length INTEGER,
    payload_url TEXT, -- the URL and time of that record, where they are not this visit's
    payload_at INTEGER,
    revisit_warc TEXT,
    revisit_offset INTEGER,
    revisit_length INTEGER,
    rendered_warc TEXT,
    rendered_offset INTEGER,
    rendered_length INTEGER,
    rendered_digest BLOB,
    rendered_bytes INTEGER,
    loaded_length INTEGER,
    sketch BLOB,
    links BLOB
  );
  CREATE INDEX visits_of_url ON visits (url);

  CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL,
    url TEXT NOT NULL,
    at INTEGER NOT NULL,
    details TEXT NOT NULL,
    UNIQUE (run, url)
  );

  CREATE TABLE inbox (id INTEGER PRIMARY KEY AUTOINCREMENT, letters TEXT NOT NULL);

  -- Records that pruning has let go of, until their files are rewritten.
  CREATE TABLE garbage (
    warc TEXT,
    offset INTEGER,
    length INTEGER NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (warc, offset)
  ) WITHOUT ROWID;

  -- The triggers run under UPDATE OR FAIL (see store.ts), which would overrule a REPLACE of theirs.
  CREATE TABLE revisions (id INTEGER PRIMARY KEY AUTOINCREMENT, url INTEGER NOT NULL UNIQUE);
  CREATE TRIGGER revise AFTER UPDATE OF visit, state, duplicate_of, soft_404 ON urls
  WHEN NOT new.auxiliary AND new.visit IS NOT NULL AND (
    old.visit IS NULL OR new.state <> old.state
    OR new.duplicate_of IS NOT old.duplicate_of OR new.soft_404 <> old.soft_404
    OR (new.visit <> old.visit AND (
      SELECT status, digest, rendered_digest, location, directives FROM visits WHERE id = new.visit
    ) IS NOT (SELECT status, digest, rendered_digest, location, directives FROM visits WHERE id = old.visit))
  ) BEGIN
    DELETE FROM revisions WHERE url = new.id;
    INSERT INTO revisions (url) VALUES (new.id);
  END;

  -- Counts, so that a status never scans the crawl. A commit adds its new URLs, and triggers follow each change.
  CREATE TABLE tallies (state TEXT, reason TEXT, count INTEGER, PRIMARY KEY (state, reason)) WITHOUT ROWID;
  INSERT INTO crawl VALUES ('duplicates', 0);
  CREATE TRIGGER duplicate_changed AFTER UPDATE OF duplicate_of ON urls
  WHEN (new.duplicate_of IS NULL) <> (old.duplicate_of IS NULL) BEGIN
    UPDATE crawl SET value = value + iif(new.duplicate_of IS NULL, -1, 1) WHERE name = 'duplicates';
  END;
  CREATE TRIGGER tally_changed AFTER UPDATE OF state, reason ON urls
  WHEN NOT new.auxiliary AND (new.state <> old.state OR new.reason IS NOT old.reason) BEGIN
    UPDATE tallies SET count = count - 1 WHERE state = old.state AND reason = ifnull(old.reason, '');
    INSERT INTO tallies VALUES (new.state, ifnull(new.reason, ''), 1) ON CONFLICT DO UPDATE SET count = count + 1;
  END;
  `,
  `
  ALTER TABLE urls ADD priority_class INTEGER NOT NULL DEFAULT 0;
  -- Format 1 kept what a recrawl had chosen, and what a publisher had announced, in ranges of the priority.
  UPDATE urls SET priority_class = CASE WHEN priority >= 6e302 THEN 50 ELSE 30 END, priority = 0
  WHERE in_queue AND priority >= 1e301;
  DROP INDEX urls_queue;
  CREATE INDEX urls_queue ON urls (origin, priority_class DESC, priority DESC) WHERE in_queue;

  ALTER TABLE visits ADD screenshot_length INTEGER;
  ALTER TABLE visits ADD terms TEXT;
  -- A body that is archived again has come with other headers.
  DROP TRIGGER revise;
  CREATE TRIGGER revise AFTER UPDATE OF visit, state, duplicate_of, soft_404 ON urls
  WHEN NOT new.auxiliary AND new.visit IS NOT NULL AND (
    old.visit IS NULL OR new.state <> old.state
    OR new.duplicate_of IS NOT old.duplicate_of OR new.soft_404 <> old.soft_404
    OR (new.visit <> old.visit AND (
      SELECT status, digest, rendered_digest, location, directives, warc, warc_offset FROM visits WHERE id = new.visit
    ) IS NOT (
      SELECT status, digest, rendered_digest, location, directives, warc, warc_offset FROM visits WHERE id = old.visit
    ))
  ) BEGIN
    DELETE FROM revisions WHERE url = new.id;
    INSERT INTO revisions (url) VALUES (new.id);
  END;

  -- A list of a form's results was marked as if it said noindex.
  UPDATE visits SET directives = directives + 7 WHERE directives & 1 = 1 AND note LIKE 'a list of a form%';
  ${TYPE_OFFICE_FILES}
  -- For counting the pages that exports leave out.
  CREATE INDEX visits_unlisted ON visits (id) WHERE directives & 9 <> 0;
  CREATE INDEX urls_soft_404 ON urls (id) WHERE soft_404 = 1;
  `,
];
