import { LinkFlag } from "../../model/links.js";
import type { Database } from "./database.js";

/** What all the workers of a run have done between them. */
export interface RunReport {
  visits: number;
  failed: number;
  /** The hosts that had an outage. */
  down: string[];
  /** Visits that were set aside, so that their pages keep the stored version. */
  unrenewed: number;
  /** For each of the hosts asked about that was tried, whether it gave any response but a server error. */
  answered: Map<string, boolean>;
}

const SELECT_REPORT = `
  SELECT CASE WHEN host IN (SELECT unnest($2::text[])) THEN host END AS asked, bool_or(status < 500) AS answered,
    count(*) AS visits, count(*) FILTER (WHERE aside = 1 AND state = 'fetched') AS unrenewed,
    count(failure) FILTER (WHERE ways & ${LinkFlag.InCode} = 0) AS failed,
    array_agg(DISTINCT host) FILTER (WHERE failure = 'outage') AS down
  FROM visits JOIN urls ON urls.id = visits.url, split_part(origin, '//', 2) AS host
  WHERE run = $1 AND auxiliary = 0 GROUP BY 1`;

/** It reads through all visits, which a recrawl does anyway. */
export async function reportOn(database: Database, run: number, hosts: readonly string[]): Promise<RunReport> {
  const rows = await database.rows(SELECT_REPORT, run, hosts);
  const sum = (column: string): number => rows.reduce((total, row) => total + row[column], 0);
  const answered = new Map(rows.filter(({ asked }) => asked).map((row) => [row.asked, row.answered === true]));
  return {
    visits: sum("visits"),
    failed: sum("failed"),
    down: rows.flatMap(({ down }) => down ?? []),
    unrenewed: sum("unrenewed"),
    answered,
  };
}
