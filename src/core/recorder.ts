import type { Surfacing } from "../features/forms/feature.js";
import type { Guards } from "../features/guards/feature.js";
import type { Outages } from "../features/recrawl/outages/outages.js";
import {
  changeOf,
  hasSameHeaders,
  isSuccess,
  isTemporaryRedirect,
  noteSighting,
  type Standing,
  standingOf,
  watchOf,
} from "../features/recrawl/revisits.js";
import type { Rendering } from "../features/render/feature.js";
import type { SessionWatch } from "../features/session/index.js";
import type { DomainBudgets } from "../features/trust/domain-budgets.js";
import { LIMITS } from "../model/limits.js";
import { type Link, LinkFlag, packLinks } from "../model/links.js";
import type { ArchivedRendering, VisitRecord } from "../model/records.js";
import type { StoreReader } from "../model/store.js";
import { conversionRecord, revisitRecords } from "../warc/records.js";
import type { ArchiveWriter } from "../warc/writer.js";
import type { CrawlUrl } from "./crawl-url.js";
import type { Discovery } from "./discovery.js";
import type { Answered, Outcome, Prepared, Rendition } from "./outcome.js";
import { INHERITED, type Redirects } from "./redirects.js";
import { type ConclusionsParts, RetryPolicy } from "./retry-policy.js";
import { type Archived, repeatedVisit, visitOf } from "./visits.js";

export interface RecorderParts extends ConclusionsParts {
  store: StoreReader;
  archive: ArchiveWriter;
  discovery: Discovery;
  guards: Guards;
  shares: DomainBudgets | undefined;
  session: SessionWatch;
  surfacing: Surfacing | undefined;
  rendering: Rendering;
  run: number;
  redirects: Redirects;
  outages: Outages;
  /** In a recrawl, a page that is fetched for the first time is a change. */
  isRecrawl: boolean;
}

/** Turns outcomes into archive records, visits, states and new URLs. */
export class Recorder {
  /** Origins whose robots.txt has changed, so that what it refused is due for another look. */
  readonly changedRobots = new Set<string>();
  readonly #parts: RecorderParts;
  readonly #retryPolicy: RetryPolicy;

  constructor(parts: RecorderParts) {
    this.#parts = parts;
    this.#retryPolicy = new RetryPolicy(parts);
  }

  async record(fresh: readonly Outcome[]): Promise<void> {
    const { seen, frontier, session, outages, guards, discovery, settings, run } = this.#parts;
    for (const records of this.#parts.rendering.subRequests.shared.splice(0))
      await this.#parts.archive.append(...records);
    const standing = (answer: Answered): Standing =>
      answer.entry.previous ? standingOf(answer, answer.entry.previous, run) : { kind: "replaced" };
    const isHeld = (answer: Answered): boolean =>
      session.holds(answer) || (!!answer.entry.previous && outages.holds(answer, standing(answer)));
    const outcomes = fresh.filter((outcome) => outcome.kind !== "answered" || !isHeld(outcome));
    outcomes.unshift(...(await outages.takeReleased()));
    const answers = outcomes.filter(
      (outcome): outcome is Answered => outcome.kind === "answered" && standing(outcome).kind === "replaced",
    );
    await seen.load(answers.map(({ parsed }) => parsed.links));
    await guards.examine(answers);
    for (const outcome of outcomes) {
      if (outcome.kind === "prepared") await this.#onPrepared(outcome);
      else {
        const wasQueued = outcome.entry.state === "queued";
        if (outcome.kind === "answered") await this.#onAnswer(outcome, standing(outcome));
        else if (outcome.kind === "failed") this.#retryPolicy.onFailure(outcome);
        else if (outcome.kind === "refused") this.#retryPolicy.refuse(outcome.entry, outcome.verdict);
        else if (outcome.kind === "spared") outages.spare(outcome.entry);
        else await this.#consultStore(outcome.entry);
        this.#parts.surfacing?.onOutcome(outcome, wasQueued);
        frontier.giveBack(outcome.entry);
      }
    }
    if (settings.ascend)
      await discovery.ascend(answers.map(({ entry }) => entry).filter(({ auxiliary }) => !auxiliary));
    await frontier.admit();
  }

  async #onPrepared({ queue, captures, robots }: Prepared): Promise<void> {
    for (const { response, request } of captures) await this.#parts.archive.append(response, request);
    if (robots?.changed) this.changedRobots.add(queue.origin);
    if (robots && queue.urls.best) await this.#parts.discovery.meetSitemaps(queue.urls.best.key);
  }

  async #consultStore(entry: CrawlUrl): Promise<void> {
    if (entry.needsPrevious) entry.previous = (await this.#parts.store.page(entry.key))?.visit ?? null;
    else {
      const verdict = await this.#parts.guards.screen(entry);
      if (verdict) this.#retryPolicy.refuse(entry, verdict);
    }
  }

  async #onAnswer(answer: Answered, standing: Standing): Promise<void> {
    const { frontier, commits, guards, run, isRecrawl } = this.#parts;
    const { entry, response, parsed } = answer;
    const previous = entry.previous ?? undefined;
    const isFirst = entry.state === "queued";
    const isHop = entry.chain !== undefined;
    const earlier = standing.kind === "same" ? previous : guards.samePayload(answer)?.visit;
    const isStored = standing.kind === "same" || (earlier && hasSameHeaders(answer, earlier));
    const archived = await this.#archive(answer, isStored ? earlier : undefined);
    if (answer.rendition && standing.kind !== "same")
      archived.rendered = await this.#archiveRendition(answer, answer.rendition);
    const visit =
      standing.kind === "same" ? repeatedVisit(previous!, response, archived.revisit) : visitOf(answer, archived);
    if (answer.rendition) this.#parts.rendering.keepShell(answer, archived.record!);
    if (standing.kind !== "doubted" && response.status !== 304)
      entry.flags = parsed.shell && !visit.rendered ? entry.flags | LinkFlag.Shell : entry.flags & ~LinkFlag.Shell;
    const links = standing.kind === "replaced" ? usableLinks(answer) : [];
    const newLinks = previous ? links.filter(({ key }) => !this.#parts.seen.get(key)).length : 0;
    const change =
      !entry.auxiliary && (previous || (isRecrawl && isFirst)) ? changeOf(answer, standing.kind, previous) : undefined;
    frontier.hosts.queueOf(entry.origin)!.failures = 0;

    if (standing.kind === "doubted") {
      visit.aside = true;
      const watch = watchOf(entry, previous!);
      const missingSince = response.status === 404 ? (watch.missingSince ?? run) : watch.missingSince;
      if (isSuccess(previous))
        entry.watch = { ...watch, missingSince, failures: response.status === 404 ? 0 : (watch.failures ?? 0) + 1 };
      else noteSighting(answer, previous!, false, 0);
      this.#retryPolicy.leaveQueue(entry, standing.rule);
    } else {
      const mayComeBack = isHop || (isSuccess(previous) && isTemporaryRedirect(response.status));
      if (previous && !(parsed.location && mayComeBack)) noteSighting(answer, previous, change !== undefined, newLinks);
      if (previous && standing.kind !== "same") guards.forget(entry);
      if (standing.kind === "replaced") await this.#takeIn(answer, visit, links);
      else if (standing.kind === "gone") this.#retryPolicy.finish(entry, "retired", standing.verdict);
      else
        this.#retryPolicy.leaveQueue(
          entry,
          entry.duplicateOf !== undefined || entry.soft404 || entry.reason ? entry.rule : undefined,
        );
    }
    // A redirect may yet lead back here, and the response then must be held against the version before it.
    if (!parsed.location) entry.previous = undefined;
    if (change || (previous && isHop && !parsed.location)) commits.setChange(entry.url, change);
    this.#retryPolicy.addVisit({
      record: entry,
      visit,
      response,
      html: answer.rendition?.html,
      links,
      rule: entry.rule,
      change,
    });
  }

  /** Makes a response its URL's current one, and follows where it leads. */
  async #takeIn(answer: Answered, visit: VisitRecord, links: readonly Link[]): Promise<void> {
    const { discovery, guards, shares, surfacing } = this.#parts;
    const { entry, response, parsed } = answer;
    const chain = parsed.location && links.length > 0 ? [...(entry.chain ?? []), entry.fingerprint] : undefined;
    if (chain && chain.length > LIMITS.redirects) {
      [visit.failure, visit.location] = ["redirect-loop", undefined];
      const rule = `still redirects after ${LIMITS.redirects} hops, to ${parsed.location}`;
      return this.#retryPolicy.finish(entry, "failed", { state: "failed", reason: "redirect-loop", rule });
    }
    const endorses = entry.counts;
    this.#retryPolicy.finish(entry, "fetched");
    entry.relevance = parsed.relevance;
    if (!chain && entry.flags & LinkFlag.Example)
      this.#retryPolicy.onExample(entry, parsed.exampleTerms, response.status);
    if (endorses) await shares?.endorse(entry.origin, links);
    if (chain) visit.links = packLinks([await this.#parts.redirects.follow(entry, response, links[0]!, chain)]);
    else {
      const all = surfacing ? await surfacing.extend(answer, links) : links;
      visit.links = packLinks(discovery.follow(entry, all, await guards.judge(answer, visit, all)));
    }
  }

  /** A payload that the archive holds already, as that of `earlier`, is not stored again. */
  async #archive(
    { response, shell, parsed: { capture } }: Answered,
    earlier: VisitRecord | undefined,
  ): Promise<Archived> {
    const { archive } = this.#parts;
    if (shell) return { record: shell.record };
    if (earlier?.record)
      return {
        record: earlier.record,
        revisit: await archive.append(...revisitRecords(response, earlier.digest!, earlier.record, capture.id)),
      };
    const { file, offset, length } = await archive.append(capture.response, capture.request);
    return { record: { file, offset, length, url: response.url, at: response.startedAt }, revisit: undefined };
  }

  async #archiveRendition(
    { entry, response, parsed, shell }: Answered,
    rendition: Rendition,
  ): Promise<ArchivedRendering> {
    const { archive, clock } = this.#parts;
    const { html, digest, loaded } = rendition;
    const record = conversionRecord({ ...response, url: entry.url }, (shell ?? parsed.capture).id, rendition, clock());
    return { ...(await archive.append(record, loaded)), digest, bytes: html.length, loaded: loaded.length };
  }
}

/** A probe leads nowhere. A page that answers in place of a sitemap or an image is an error page, whatever its status. */
function usableLinks({ entry, parsed: { type, links, location } }: Answered): readonly Link[] {
  if (entry.auxiliary && !(entry.flags & LinkFlag.Sitemap)) return [];
  if (location || type === undefined) return links;
  if (entry.auxiliary) return [];
  const onlyEmbedded = (entry.flags & INHERITED) === LinkFlag.Embed;
  return onlyEmbedded ? links.filter(({ flags }) => !(flags & LinkFlag.Embed)) : links;
}
