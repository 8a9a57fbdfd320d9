import { randomBytes } from "node:crypto";
import { DamageError, InputError } from "../../model/errors.js";
import type { Database } from "../../store/postgres/database.js";
import type { Servers } from "../../store/postgres/servers.js";
import { WorkerRegistry } from "../../store/postgres/worker-registry.js";
import { parseQueueAddress } from "../../url/service-address.js";
import { checkArchiveAddress } from "../../warc/address.js";
import { readRange } from "../../warc/layout.js";
import { openSegments, type Segments } from "../../warc/segments.js";
import type { Plan } from "../settings/plan.js";

/** The address to connect to, which unlike the stored one may hold a password. */
export function queueOf({ given }: Plan, stored: Servers | undefined): string | undefined {
  return given.queue || process.env.DRAGLINE_QUEUE || stored?.queue;
}

/** The stored servers with the plan laid over them. */
export function chooseServers(plan: Plan, stored: Servers | undefined): Servers {
  const [queue, archive] = [queueOf(plan, stored), plan.given.archive || stored?.archive];
  if (!queue)
    throw new InputError("A cluster crawl needs Redis or Valkey to share the work. Add --queue redis://HOST.");
  if (!archive) {
    throw new InputError(
      "A cluster crawl needs a place for its WARC files that every worker can reach. " +
        "Add --archive s3://BUCKET/PREFIX, or --archive with a shared folder.",
    );
  }
  const id = stored?.id ?? `crawl-${randomBytes(4).toString("hex")}`;
  return { id, queue: parseQueueAddress(queue).name, archive: checkArchiveAddress(archive) };
}

/** A worker keeps the archive that it started with, so its segments would be missing from a new one. */
export async function checkArchiveMayMove(database: Database): Promise<void> {
  const [worker] = await new WorkerRegistry(database).workers();
  if (!worker) return;
  throw new InputError(
    `--archive names a new place, and ${worker.name} still writes to the old one. ` +
      "Stop the workers, copy the archive, and then give the command again.",
  );
}

/** The stored value that is true from a repair's first change to its last. */
export const REPAIRING = "repairing";

/** A repair that is at work has all shards, and is waited for. */
async function checkNoRepairIsDue(database: Database): Promise<void> {
  const query = `SELECT FROM crawl WHERE name = $1 AND value = 'true'
    AND NOT EXISTS (SELECT FROM workers WHERE is_opener AND NOT gone AND deadline > clock_timestamp())`;
  if ((await database.rows(query, REPAIRING)).length > 0)
    throw new DamageError(`A repair of ${database.name} was cut off. Run \`dragline repair\` again.`);
}

/** Throws unless the archive holds what has been committed, and can be written. */
export async function openArchive(database: Database, address: string, holdsCrawl: boolean): Promise<Segments> {
  const segments = await openSegments(address);
  if (holdsCrawl) await checkNoRepairIsDue(database);
  const [known] = holdsCrawl ? await database.rows("SELECT name FROM warcs ORDER BY name LIMIT 1") : [];
  if (known && !(await readRange(segments, { file: known.name, offset: 0, length: 1 }))) {
    throw new InputError(
      `${segments.describe(known.name)} is missing, so that is not this crawl's archive. A shared folder must have ` +
        "the same path on every machine, and an archive must be copied before --archive names its new place. " +
        "If the file is lost, run `dragline repair`.",
    );
  }
  await segments.probe();
  return segments;
}
