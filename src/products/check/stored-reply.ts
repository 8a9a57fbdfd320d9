import { header } from "../../model/fetcher.js";
import type { Reply } from "../../model/findings.js";
import type { FailureReason, SkipReason, VisitRecord } from "../../model/records.js";
import type { PageRecord } from "../../model/store.js";
import { fragmentOf } from "../../url/fragment.js";
import type { CheckPlan } from "./plan.js";

/** A recrawl keeps a page's last good version through errors. A check wants the response that came last. */
async function latestVisit({ store }: CheckPlan, { record, visit }: PageRecord): Promise<VisitRecord | undefined> {
  if (!visit || record.rule === undefined) return visit;
  const last = (await store.history(record.key)).at(-1);
  return last?.aside ? last : visit;
}

/** What the crawl last heard from a URL. If that is a success, it is the page's current visit. */
export async function storedReply(plan: CheckPlan, page: PageRecord): Promise<Reply> {
  const { url, state, reason, rule = "", inQueue, soft404, lastTry } = page.record;
  if (state === "skipped" || reason === "pruned") return { kind: "unchecked", reason: reason as SkipReason | "pruned" };
  const visit = await latestVisit(plan, page);
  if (!visit || state === "queued") return { kind: "unchecked", reason: "queued" };
  if (visit.fetchedAt < plan.since)
    return { kind: "unchecked", reason: inQueue ? "queued" : lastTry?.reason === "robots" ? "robots" : "excluded" };

  const { status, location } = visit;
  if (visit.failure === "too-large") return { kind: "unchecked", reason: "too-large" };
  if (visit.failure || status === undefined) {
    const message = lastTry?.rule ?? rule;
    return { kind: "failure", reason: visit.failure ?? (reason as FailureReason), message, status };
  }
  if (!location)
    return { kind: "answer", status, missing: soft404 && status < 300 ? rule || "a missing page" : undefined };
  const written = visit.record && header(await plan.reread(url, visit), "location");
  return { kind: "answer", status, location, fragment: fragmentOf(written ?? "") };
}
