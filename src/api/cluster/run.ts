import { InputError } from "../../model/errors.js";
import { duration, toggle } from "../../model/option-values.js";
import { crawlDatabase } from "../../store/postgres/reader.js";
import { checkOptions } from "../call-options.js";
import type { CrawlOptions, WorkOptions } from "../crawl-options.js";
import { type Consumer, type Errand, errandOf } from "../drive.js";
import type { Seed } from "../settings/plan.js";
import { optionsOf } from "../settings/table.js";
import type { Extension } from "../storage.js";
import type { Summary } from "../summary.js";
import { LEASE_SECONDS, Member } from "./member.js";

/** How long a process that is told to stop waits for a database that has fallen silent. */
const LAST_ANSWER_MS = 5000;

/** A member has connections of its own, since it hangs up on them when the database falls silent. */
async function asMember(address: string, errand: Errand, work: (member: Member) => Promise<Summary>): Promise<Summary> {
  const database = crawlDatabase(address);
  const hurry = (): void => database.expectResponse(LAST_ANSWER_MS);
  errand.signal.addEventListener("abort", hurry);
  try {
    return await work(new Member(errand, database));
  } finally {
    errand.signal.removeEventListener("abort", hurry);
    await database.close();
  }
}

export async function runInCluster(
  address: string,
  seeds: readonly Seed[],
  options: CrawlOptions,
  consumer: Consumer,
  extension?: Extension,
): Promise<Summary> {
  return asMember(address, await errandOf(seeds, options, consumer), (member) => member.crawl(extension));
}

export async function workInCluster(address: string, options: WorkOptions, consumer: Consumer): Promise<Summary> {
  const { rule, fetcher, onProgress, ...flags } = options;
  const asGiven = Object.fromEntries(optionsOf("worker").map((name) => [name, (value: unknown) => value]));
  const parsers = { ...asGiven, untilDone: toggle, lease: duration("s", { mostMs: 3600_000 }) };
  const { untilDone = false, lease = LEASE_SECONDS, ...rest } = checkOptions("worker", flags, parsers);
  if (lease < 1) throw new InputError("--lease must be at least 1 second.");
  const errand = await errandOf([], { ...rest, rule, fetcher, onProgress }, consumer);
  return asMember(address, errand, (member) => member.join(lease, untilDone));
}
