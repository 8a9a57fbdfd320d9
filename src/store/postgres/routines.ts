/**
 * Each step of a worker is one statement, so that a worker which is paused or
 * cut off between two messages holds no lock. Rows of `workers` are locked before `marks`, and those before `totals`.
 */

/** A visit is a revision if it differs from the one before in the `compared` columns. `priority` names those of a priority. */
export const commitBatch = (compared: string, priority: string): string => `
  CREATE OR REPLACE FUNCTION commit_batch(
    holder integer, run_id integer, added json, changed json,
    visited json, visited_fingerprints bigint[], visited_keys text[],
    mark_ids bigint[], marked bigint[], rest jsonb
  ) RETURNS boolean LANGUAGE plpgsql AS $$
  DECLARE
    -- One {state, reason, count, duplicates} for each kind of row that comes or goes.
    moves jsonb := '[]';
    more_moves jsonb;
    revised bigint[] := '{}';
    new_visit visits;
    page record;
    place integer := 0;
    new_pages bigint := 0;
    new_bytes bigint := rest->>'loadedBytes';
    tail totals;
  BEGIN
    PERFORM FROM workers WHERE id = holder AND NOT gone FOR KEY SHARE;
    IF holder IS NOT NULL AND NOT FOUND THEN RETURN false; END IF;

    WITH new AS (
      INSERT INTO urls (fingerprint, key, origin, shard, auxiliary, spelling, state, reason, rule, ways, depth, via,
        in_queue, ${priority}, evidence, duplicate_of, soft_404, relevance, extras)
      SELECT fingerprint, key, origin, shard, auxiliary, spelling, state, reason, rule, ways, depth, via,
        in_queue, ${priority}, evidence, duplicate_of, soft_404, relevance, extras
      FROM json_populate_recordset(NULL::urls, added)
      RETURNING state, reason, auxiliary, duplicate_of
    )
    SELECT coalesce(jsonb_agg(kind), '[]') INTO moves FROM (
      SELECT state, reason, count(*), count(duplicate_of) AS duplicates FROM new WHERE auxiliary = 0 GROUP BY 1, 2
    ) kind;

    WITH pairs AS (
      UPDATE urls SET (spelling, state, reason, rule, ways, depth, via, in_queue, ${priority}, evidence, duplicate_of,
          soft_404, relevance, extras)
        = (new.spelling, new.state, new.reason, new.rule, new.ways, new.depth, new.via, new.in_queue, ${priority.replace(/\w+/g, "new.$&")},
          new.evidence, new.duplicate_of, new.soft_404, new.relevance, new.extras)
      FROM json_populate_recordset(NULL::urls, changed) new,
        LATERAL (SELECT * FROM urls WHERE fingerprint = new.fingerprint AND key = new.key LIMIT 1) old
      WHERE urls.id = old.id
      RETURNING urls.id, urls.auxiliary, urls.visit, new.state, new.reason, new.duplicate_of,
        old.state AS old_state, old.reason AS old_reason, old.duplicate_of AS old_duplicate_of,
        (new.state, new.duplicate_of, new.soft_404) IS DISTINCT FROM (old.state, old.duplicate_of, old.soft_404) AS differs
    )
    SELECT
      (SELECT coalesce(jsonb_agg(kind), '[]') FROM (
        SELECT state, reason, count(*), count(duplicate_of) AS duplicates FROM pairs WHERE auxiliary = 0 GROUP BY 1, 2
        UNION ALL
        SELECT old_state, old_reason, -count(*), -count(old_duplicate_of) FROM pairs WHERE auxiliary = 0 GROUP BY 1, 2
      ) kind),
      ARRAY(SELECT id FROM pairs WHERE differs AND auxiliary = 0 AND visit IS NOT NULL)
    INTO more_moves, revised;
    moves := moves || more_moves;

    FOR new_visit IN SELECT * FROM json_populate_recordset(NULL::visits, visited) LOOP
      place := place + 1;
      SELECT id, visit, auxiliary INTO STRICT page FROM urls
      WHERE fingerprint = visited_fingerprints[place] AND key = visited_keys[place];
      new_visit.id := nextval('visits_id_seq');
      new_visit.url := page.id;
      new_visit.run := run_id;
      INSERT INTO visits SELECT new_visit.*;
      IF new_visit.not_modified = 0 THEN new_bytes := new_bytes + new_visit.bytes; END IF;
      CONTINUE WHEN new_visit.aside = 1 OR rest->'older' @> to_jsonb(place);
      UPDATE urls SET visit = new_visit.id WHERE id = page.id;
      CONTINUE WHEN page.auxiliary = 1;
      IF page.visit IS NOT NULL THEN
        PERFORM FROM visits WHERE id = page.visit AND (${compared}) IS NOT DISTINCT FROM
          (${compared.replace(/\w+/g, "new_visit.$&")});
        CONTINUE WHEN FOUND;
      END IF;
      revised := revised || page.id;
    END LOOP;

    INSERT INTO hosts SELECT * FROM jsonb_each_text(rest->'hosts')
      ON CONFLICT (name) DO UPDATE SET record = excluded.record;
    INSERT INTO domains SELECT * FROM jsonb_populate_recordset(NULL::domains, rest->'domains')
      ON CONFLICT (name) DO UPDATE SET (trust, given, giving_pages, pages)
        = (excluded.trust, excluded.given, excluded.giving_pages, excluded.pages);
    INSERT INTO roots (fingerprint, url, source, folder, weight)
      SELECT fingerprint, url, source, folder, weight FROM jsonb_populate_recordset(NULL::roots, rest->'roots')
      ON CONFLICT (fingerprint) DO UPDATE SET (source, folder, weight) = (excluded.source, excluded.folder, excluded.weight);
    INSERT INTO warcs SELECT key, value::bigint FROM jsonb_each_text(rest->'archive')
      ON CONFLICT (name) DO UPDATE SET length = excluded.length;
    INSERT INTO crawl SELECT * FROM jsonb_each_text(rest->'values')
      ON CONFLICT (name) DO UPDATE SET value = excluded.value;
    DELETE FROM inbox USING jsonb_populate_recordset(NULL::inbox, rest->'read') done
      WHERE (inbox.shard, inbox.id) = (done.shard, done.id);
    INSERT INTO inbox (shard, letters) SELECT key::smallint, value FROM jsonb_each_text(rest->'mail');

    INSERT INTO inbox (shard, letters)
    SELECT shard, json_agg(json_build_object('kind', 'copied', 'page', fingerprint))
    FROM jsonb_array_elements_text(rest->'originals') original JOIN urls ON fingerprint = original::bigint
    WHERE NOT EXISTS (SELECT FROM workers WHERE id = holder AND shard = ANY(shards)) AND holder IS NOT NULL GROUP BY 1;

    -- All workers share this table. They lock its rows in one order, as the marks come sorted.
    WITH new AS (
      INSERT INTO marks SELECT *, holder FROM unnest(mark_ids, marked)
      ON CONFLICT (mark) DO UPDATE SET (fingerprint, worker, rival)
        = (excluded.fingerprint, holder, CASE WHEN marks.worker <> holder THEN marks.fingerprint END)
      RETURNING fingerprint, rival
    )
    INSERT INTO inbox (shard, letters)
    SELECT (SELECT shard FROM urls WHERE fingerprint = pair.fingerprint LIMIT 1),
      json_agg(json_build_object('kind', 'rival', 'page', fingerprint, 'rival', rival))
    FROM (SELECT DISTINCT * FROM new WHERE rival <> fingerprint) pair GROUP BY 1;

    revised := ARRAY(SELECT DISTINCT unnest(revised) ORDER BY 1);
    UPDATE totals SET
      clock = clock + 1,
      revision = revision + cardinality(revised),
      change = change + jsonb_array_length(rest->'changes'),
      bytes = bytes + new_bytes,
      duplicates = duplicates + (SELECT coalesce(sum((move->>'duplicates')::bigint), 0) FROM jsonb_array_elements(moves) move),
      trust = trust + (rest->>'trust')::float8
    RETURNING * INTO tail;
    INSERT INTO revisions SELECT tail.revision - cardinality(revised) + nth, url
      FROM unnest(revised) WITH ORDINALITY AS given (url, nth)
      ON CONFLICT (url) DO UPDATE SET id = excluded.id;
    DELETE FROM changes USING jsonb_populate_recordset(NULL::changes, rest->'changes') given
      WHERE (changes.run, changes.fingerprint) = (run_id, given.fingerprint);
    INSERT INTO changes SELECT tail.change - jsonb_array_length(rest->'changes') + id, run_id, fingerprint, at, details
      FROM jsonb_populate_recordset(NULL::changes, rest->'changes') WHERE details IS NOT NULL;
    INSERT INTO tallies SELECT state, coalesce(reason, ''), sum(count)
      FROM jsonb_populate_recordset(NULL::tallies, moves) GROUP BY 1, 2 HAVING sum(count) <> 0
      ON CONFLICT (state, reason) DO UPDATE SET count = tallies.count + excluded.count;
    SELECT coalesce(sum(count), 0) INTO new_pages FROM jsonb_populate_recordset(NULL::tallies, moves)
      WHERE state IN ('fetched', 'failed');
    UPDATE workers SET visits = visits + place, page_claim = greatest(page_claim - new_pages, 0) WHERE id = holder;
    IF rest ? 'ending' THEN
      UPDATE runs SET ending = rest->>'ending', ended_at = (rest->>'endedAt')::bigint WHERE id = run_id;
    END IF;
    RETURN true;
  END $$;
`;

export const ROUTINES = `
  -- A worker that is in the middle of a commit is left for the next time.
  CREATE FUNCTION drop_lapsed() RETURNS void LANGUAGE sql AS $$
    UPDATE workers SET gone = true WHERE id IN (
      SELECT id FROM workers WHERE NOT gone AND deadline < clock_timestamp() FOR UPDATE SKIP LOCKED
    )
  $$;

  -- Nobody knows how much of its part of a budget a lost worker has spent, so all of it counts.
  CREATE FUNCTION charge_claim() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    UPDATE runs SET spent = spent + NEW.request_claim WHERE id = (SELECT max(id) FROM runs);
    RETURN NULL;
  END $$;
  CREATE TRIGGER workers_gone AFTER UPDATE OF gone ON workers
    FOR EACH ROW WHEN (NEW.gone AND NOT OLD.gone AND NEW.request_claim > 0) EXECUTE FUNCTION charge_claim();

  -- Gives a worker those of the wanted shards that nobody else has, and takes its others. Null if it is gone.
  CREATE FUNCTION hold_shards(holder integer, wanted smallint[]) RETURNS smallint[] LANGUAGE plpgsql AS $$
  DECLARE
    me workers;
    granted smallint[];
  BEGIN
    PERFORM pg_advisory_xact_lock('workers'::regclass::oid::bigint);
    SELECT * INTO me FROM workers WHERE id = holder AND NOT gone;
    IF NOT FOUND THEN RETURN NULL; END IF;
    granted := ARRAY(
      SELECT unnest(wanted) EXCEPT SELECT unnest(shards) FROM workers WHERE id <> holder AND NOT gone ORDER BY 1
    );
    IF EXISTS (SELECT FROM workers WHERE is_opener AND NOT gone AND id <> holder) THEN
      granted := ARRAY(SELECT unnest(granted) INTERSECT SELECT unnest(me.shards) ORDER BY 1);
    END IF;
    IF granted <> me.shards THEN
      UPDATE workers SET shards = granted, settled_at = NULL, busy = granted <> '{}',
        page_claim = CASE WHEN granted = '{}' THEN 0 ELSE page_claim END,
        request_claim = CASE WHEN granted = '{}' THEN 0 ELSE request_claim END
      WHERE id = holder;
    END IF;
    RETURN granted;
  END $$;

  -- What is left of a limit is split among the busy workers, so that none hoards the end of it.
  CREATE FUNCTION part_of(claim jsonb, taken numeric, takers bigint) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(keep + greatest(0, least(want - keep, ceil(("limit" - taken - keep) / takers))), 0)
    FROM jsonb_to_record(coalesce(claim, '{}')) AS given ("limit" bigint, keep bigint, want bigint)
  $$;
`;

/** See `Heartbeat` and `Overview`. It gives null if the worker is gone. */
export const CONFER = `
  CREATE OR REPLACE FUNCTION confer(holder integer, run_id integer, held smallint[], all_shards integer, stance jsonb)
  RETURNS json LANGUAGE plpgsql AS $$
  DECLARE
    used bigint := coalesce((stance->'requests'->>'spent')::bigint, 0);
    settled bigint := (stance->'settled'->>'at')::bigint;
    is_busy boolean := (stance->>'isBusy')::boolean;
    seen_ending text := stance->'settled'->>'ending';
  BEGIN
    PERFORM FROM workers WHERE id = holder AND NOT gone FOR KEY SHARE;
    IF NOT FOUND THEN RETURN NULL; END IF;
    IF stance ?| '{pages,requests,settled}' THEN PERFORM FROM totals FOR UPDATE; END IF;
    IF used <> 0 THEN
      UPDATE totals SET clock = clock + 1;
      UPDATE runs SET spent = spent + used WHERE id = run_id;
    END IF;
    UPDATE workers SET
      busy = is_busy,
      settled_at = CASE WHEN shards = held AND NOT is_busy THEN coalesce(settled, settled_at) END,
      page_claim = CASE WHEN stance ? 'pages' THEN part_of(stance->'pages', others.pages
        + (SELECT coalesce(sum(count), 0) FROM tallies WHERE state IN ('fetched', 'failed')), others.takers) ELSE 0 END,
      request_claim = CASE WHEN stance ? 'requests' THEN part_of(stance->'requests', others.requests
        + (SELECT spent FROM runs WHERE id = run_id), others.takers) ELSE 0 END
    FROM (
      SELECT coalesce(sum(page_claim), 0) AS pages, coalesce(sum(request_claim), 0) AS requests,
        1 + count(*) FILTER (WHERE busy) AS takers
      FROM workers WHERE id <> holder AND NOT gone
    ) others
    WHERE id = holder;

    -- One snapshot: every shard's owner has settled since the last commit, and no letter is left.
    IF settled IS NOT NULL AND NOT EXISTS (SELECT FROM inbox) AND all_shards = (
      SELECT sum(cardinality(shards)) FROM workers, totals WHERE NOT gone AND settled_at = totals.clock
    ) THEN
      IF seen_ending IS NULL THEN
        -- The clock moves on, so that nobody has settled in the new stage without having seen it.
        UPDATE totals SET clock = clock + 1;
        UPDATE runs SET stage = stage + 1, staged_at = 1000 * extract(epoch FROM clock_timestamp()) WHERE id = run_id;
      ELSE
        -- The last to settle does not know of the pages that a recrawl has left with another worker's parked hosts.
        UPDATE runs SET ended_at = 1000 * extract(epoch FROM clock_timestamp()), ending = CASE
          WHEN seen_ending = 'complete' AND EXISTS (SELECT FROM urls WHERE in_queue = 1) THEN 'parked' ELSE seen_ending END
        WHERE id = run_id AND ending IS NULL;
      END IF;
    END IF;

    RETURN (
      SELECT json_build_object(
        'totals', to_json(totals), 'tallies', (SELECT coalesce(json_agg(tallies), '[]') FROM tallies),
        'bytesBeforeRun', bytes_before, 'spent', spent, 'ending', ending,
        'pages', page_claim, 'requests', request_claim,
        'othersAreBusy', EXISTS (SELECT FROM workers WHERE busy AND id <> holder AND NOT gone) OR EXISTS (SELECT FROM inbox)
      )
      FROM totals, runs, workers WHERE runs.id = run_id AND workers.id = holder
    );
  END $$;
`;
