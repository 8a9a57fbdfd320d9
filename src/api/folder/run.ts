import { randomUUID } from "node:crypto";
import type { Run } from "../../core/run.js";
import { InputError } from "../../model/errors.js";
import { isSignedIn } from "../../model/settings.js";
import { runInfoField } from "../../products/repair/run-info.js";
import { takenNames, tidyArchive } from "../../products/verify/agreement.js";
import type { CrawlFolder } from "../../store/folder.js";
import { SqliteStore } from "../../store/sqlite/store.js";
import { WarcWriter } from "../../warc/writer.js";
import { checkFeatures } from "../features.js";
import { runEngine, warcInfo } from "../run/engine.js";
import { conclude } from "../run/outcome.js";
import { type Summary, summarise } from "../run/summary.js";
import type { CrawlOptions } from "../settings/crawl-options.js";
import type { Seed } from "../settings/plan.js";
import { makePlan } from "../settings/plan.js";
import { checkHasSeeds, checkNewCrawl, resolvePlan } from "../settings/stored.js";
import type { RunHooks, Writable, Writer } from "../storage.js";

/** Runs a folder's crawl to the end. */
export async function runInFolder(
  folder: CrawlFolder,
  seeds: readonly Seed[],
  options: CrawlOptions,
  hooks: RunHooks = {},
): Promise<Summary> {
  const plan = await makePlan(seeds, options);
  await checkFeatures(plan.given);
  const { signal } = options;
  checkFitsFolder(folder, plan.given);
  if (!folder.holdsCrawl) checkNewCrawl(plan, folder.path);

  return holding(folder, options, async ({ store, writerWith }, cleanups) => {
    const resolved = await resolvePlan(plan, store, hooks);
    const openBecause = isSignedIn(resolved.credentials) && folder.keepPrivate();
    if (openBecause)
      options.onWarning?.(
        `Other users may read what this signed-in crawl stores: ${folder.path} cannot be closed to them (${openBecause}).`,
      );
    checkHasSeeds(resolved, folder.path);
    const isNews =
      plan.seeds.length + plan.remove.length + Object.keys(plan.changes).length > 0 ||
      (await store.archiveLengths()).size === 0;
    const run = runInfoField(resolved, { id: randomUUID(), isRecrawl: hooks.round !== undefined }, isNews);
    const writer = await writerWith({ ...warcInfo(resolved.settings), ...run });
    const onStart = (run: Run): void => {
      const interrupt = (): void => run.stop("interrupted");
      if (signal?.aborted) interrupt();
      signal?.addEventListener("abort", interrupt);
      cleanups.push(() => signal?.removeEventListener("abort", interrupt));
    };

    // A repair must find a removal in the archive, also if the run fetches nothing.
    if (resolved.removing.length > 0) await writer.begin();
    await hooks.before?.(store);
    const archive = { address: folder.archive, writer };
    const result = await runEngine(plan, hooks, {
      store,
      resolved,
      archive,
      spool: folder.spool,
      round: hooks.round,
      onStart,
    });
    await hooks.after?.(store, plan);
    return await conclude(store, await summarise(store, result, resolved), hooks);
  });
}

export function folderWriter(folder: CrawlFolder, options: CrawlOptions): Writer {
  checkFitsFolder(folder, options);
  return (work) => holding(folder, options, work);
}

function checkFitsFolder(folder: CrawlFolder, given: Pick<CrawlOptions, "queue" | "archive" | "detach">): void {
  const forCluster = (["queue", "archive", "detach"] as const).find((name) => given[name]);
  if (forCluster)
    throw new InputError(`--${forCluster} is for a cluster crawl. Add --db postgres://…, or leave it out.`);
  folder.checkUsable();
}

interface HeldFolder extends Writable {
  writerWith(info: Record<string, string>): Promise<WarcWriter>;
}

/** Takes a folder's lock for some work, and releases everything whatever happens. */
async function holding<Result>(
  folder: CrawlFolder,
  { onWarning }: CrawlOptions,
  work: (held: HeldFolder, cleanups: (() => unknown)[]) => Promise<Result>,
): Promise<Result> {
  const cleanups: (() => unknown)[] = [];
  try {
    const lock = folder.lock();
    cleanups.push(() => lock.release());
    folder.checkDatabase();
    const store = new SqliteStore(folder.database);
    cleanups.push(() => store.close());
    await tidyArchive(folder, store, onWarning);
    const writerWith: HeldFolder["writerWith"] = async (info) => {
      await store.beginRevisions();
      const writer = new WarcWriter(folder.archive, await takenNames(store), info);
      store.onCommit = ({ archive }) => archive && writer.onCommitted(archive);
      // After an error this leaves every file whole at once, and gives a full disk some room back.
      cleanups.push(
        () => tidyArchive(folder, store),
        () => writer.close(),
      );
      return writer;
    };
    return await work({ store, archive: folder.archive, writerWith }, cleanups);
  } catch (error) {
    throw folder.explain(error);
  } finally {
    // A cleanup that fails must hide neither the result nor the cause, nor keep the lock from being released.
    for (const cleanup of cleanups.reverse())
      await Promise.resolve()
        .then(cleanup)
        .catch(() => {});
  }
}
