const FULL_TEXT = `content = '', contentless_delete = 1`;
const TOKENIZER = `tokenize = "porter unicode61 remove_diacritics 0 categories 'L* N* M* Co'"`;

/** The schema of index.db, as the steps from each format to the next. Every `id` is that of a row of `pages`. */
export const INDEX_MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE progress (watermark INTEGER NOT NULL, ranked INTEGER NOT NULL, revised_since_ranking INTEGER NOT NULL);
  INSERT INTO progress VALUES (0, 0, 0);

  -- Every page of the revision feed, also those that are left out.
  CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    fingerprint INTEGER NOT NULL UNIQUE,
    fetched_at INTEGER NOT NULL,
    ranked INTEGER NOT NULL,
    alias INTEGER,
    duplicate_url TEXT, -- its own URL, if it is a copy of its alias
    html_host TEXT, -- set if it is HTML and has a source
    source TEXT -- JSON; null if the page is left out
  );
  CREATE INDEX pages_by_alias ON pages (alias) WHERE alias IS NOT NULL;
  CREATE INDEX pages_by_host ON pages (html_host, fingerprint) WHERE html_host IS NOT NULL;

  -- The work that remains.
  CREATE TABLE unread (id INTEGER PRIMARY KEY);
  CREATE TABLE unlabelled (id INTEGER PRIMARY KEY);

  CREATE TABLE hosts (
    name TEXT PRIMARY KEY,
    surveyed INTEGER NOT NULL DEFAULT 0, -- its HTML pages at the last survey
    revised INTEGER NOT NULL, -- and how many have changed since
    furniture TEXT NOT NULL DEFAULT '[]'
  );
  CREATE INDEX hosts_by_change ON hosts (revised * 1.0 / max(surveyed, 1));

  CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    title TEXT NOT NULL,
    language TEXT,
    usage TEXT NOT NULL,
    error TEXT,
    blocks BLOB NOT NULL,
    anchors BLOB NOT NULL, -- what it added to the table of anchors, to be taken back when it changes
    quotable BLOB,
    text BLOB NOT NULL,
    details BLOB NOT NULL
  );

  -- How many pages link to a fingerprint with each text.
  CREATE TABLE anchors (target INTEGER, text TEXT, count INTEGER NOT NULL, PRIMARY KEY (target, text)) WITHOUT ROWID;
  -- Changes to those counts wait here. Made one batch at a time, each would rewrite a whole page of that table.
  CREATE TABLE anchor_changes (target INTEGER NOT NULL, text TEXT NOT NULL, change INTEGER NOT NULL);
  CREATE TABLE ranks (id INTEGER PRIMARY KEY, rank REAL NOT NULL);
  CREATE INDEX ranks_by_rank ON ranks (rank);

  -- What a page says, and what it is called. They are apart so that a new link does not index a whole body again.
  CREATE VIRTUAL TABLE contents USING fts5 (title, headings, body, facets, ${FULL_TEXT}, ${TOKENIZER});
  CREATE VIRTUAL TABLE labels USING fts5 (title, anchors, facets, ${FULL_TEXT}, ${TOKENIZER});
  -- FTS5 takes random keys in sorted runs, many times faster than a B-tree does one by one.
  CREATE VIRTUAL TABLE shingles USING fts5 (hashes, ${FULL_TEXT}, detail = none, tokenize = ascii);
  -- What each page links to, read backwards for the links to a page.
  CREATE VIRTUAL TABLE links USING fts5 (targets, ${FULL_TEXT}, detail = none, tokenize = ascii);
  INSERT INTO contents (contents, rank) VALUES ('hashsize', 16000000), ('automerge', 8);
  INSERT INTO shingles (shingles, rank) VALUES ('hashsize', 16000000), ('automerge', 8);
  `,
  // Format 1 made all parts at once, packed them otherwise, and had no source for a page marked noindex. Its pages are
  // read again, and its ranks serve meanwhile.
  `
  UPDATE progress SET watermark = 0;
  ALTER TABLE progress ADD linked INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE progress ADD kept INTEGER NOT NULL DEFAULT 0; -- the parts that every reading makes
  ALTER TABLE pages ADD media INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX pages_of_media ON pages (id) WHERE media;

  DROP TABLE unread;
  -- Each Part that a page lacks.
  CREATE TABLE pending (part INTEGER, id INTEGER, PRIMARY KEY (part, id)) WITHOUT ROWID;
  INSERT INTO pending SELECT 1, id FROM pages WHERE source NOT NULL;

  DROP TABLE documents;
  CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    title TEXT NOT NULL,
    language TEXT,
    kind TEXT NOT NULL,
    usage TEXT NOT NULL,
    error TEXT,
    blocks BLOB NOT NULL,
    anchors BLOB, -- what it added to the table of anchors, to be taken back when it changes
    quotable BLOB,
    details BLOB NOT NULL,
    text BLOB NOT NULL,
    markdown BLOB
  );
  DELETE FROM anchors;
  DELETE FROM anchor_changes;
  INSERT INTO contents (contents) VALUES ('delete-all');
  INSERT INTO labels (labels) VALUES ('delete-all');
  INSERT INTO shingles (shingles) VALUES ('delete-all');
  `,
];
