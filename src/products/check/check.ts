import type { CheckSummary, Finding, UncheckedReason } from "../../model/findings.js";
import { LinkFlag } from "../../model/links.js";
import type { UrlRecord } from "../../model/records.js";
import type { Scratch } from "../../store/sqlite/scratch.js";
import { Findings } from "./findings.js";
import { Judge } from "./judge.js";
import type { CheckPlan } from "./plan.js";
import { forgiveIfOffline, probeAll } from "./probing.js";
import { Role, Targets } from "./targets.js";
import { isGood, Walk } from "./walk.js";

interface Checked {
  counts: Omit<CheckSummary, "start" | "passed" | "signedIn">;
  findings: Findings;
  /** Whether any of the starts could be read. */
  began: boolean;
}

/** Behind URLs that are unchecked for these reasons there may be any number of pages, with any links. */
const CUT_SHORT = new Set<UncheckedReason>(["queued", "depth", "limit", "trap", "nofollow", "pruned"]);

/** A site's sitemaps, and the pages that the crawl got to by a form or by going up a folder. */
function needsNoLink({ url, state, auxiliary, flags, hints }: UrlRecord, { map }: CheckPlan): boolean {
  if (!auxiliary) return state === "fetched" && (flags & (LinkFlag.Guess | LinkFlag.InCode)) === LinkFlag.Guess;
  return (flags & LinkFlag.Sitemap) !== 0 && !hints?.nesting && (state === "fetched" || map(url) !== url);
}

/** Checks a stored crawl. The findings stay in `scratch`, and need the crawl no more. */
export async function runCheck(plan: CheckPlan, scratch: Scratch): Promise<Checked> {
  const targets = new Targets(scratch);
  const findings = new Findings(scratch);
  const report = (finding: Finding, subject?: string): void => {
    const { page, target } = finding;
    if (target && plan.isIgnored(target)) return;
    findings.add({ ...finding, page: plan.nameOf(page), target: target && plan.nameOf(target) }, subject);
  };
  const context = { plan, scratch, targets, report };
  const validation = plan.html ? new (await import("./html/validation.js")).Validation(report) : undefined;
  try {
    const walk = new Walk(context, validation);
    const starts = plan.starts.map((url, index) => walk.meet(url, index < plan.entrances ? Role.Linked : 0));
    await walk.run();
    for await (const pages of plan.store.pages({ flags: LinkFlag.Sitemap | LinkFlag.Guess })) {
      for (const { record } of pages) if (needsNoLink(record, plan)) walk.meet(record.url, 0, record.key);
    }
    await walk.run();
    if (plan.probe) await probeAll(context, plan.probe, walk);
    await validation?.finish();
    plan.signal?.throwIfAborted();
    forgiveIfOffline(targets);

    // What is left at a limit on the crawl's size was not wanted.
    const ending = (await plan.store.lastRun())?.ending;
    const tally = {
      ...targets.tally(),
      unreached: targets.countUnreached(ending !== "max-pages" && ending !== "max-bytes"),
    };
    const isComplete = !tally.unchecked.some(({ reason, outside }) => !outside && CUT_SHORT.has(reason));
    const judge = new Judge(context, isComplete);
    await judge.judgeLinks();
    let began = false;
    for (const id of starts) began = isGood(judge.judgeStart(id).end.reply) || began;
    findings.sort();
    const severities = { errors: findings.count("error"), warnings: findings.count("warning") };
    return { counts: { pages: walk.pages, links: walk.links, ...severities, ...tally }, findings, began };
  } finally {
    await validation?.close();
  }
}
