import { conversionRecord, revisitRecords } from "../archive/records.js";
import type { ArchiveWriter } from "../archive/writer.js";
import type { Entry } from "../frontier/entry.js";
import type { Shares } from "../frontier/shares.js";
import { LIMITS } from "../model/limits.js";
import { type Link, packLinks, Via } from "../model/links.js";
import type { ArchivedRendering, VisitRecord } from "../model/records.js";
import type { StoreReader } from "../model/store.js";
import { Conclusions, type ConclusionsParts } from "./conclusions.js";
import type { Discovery } from "./discovery.js";
import type { Guards } from "./guarding/guards.js";
import type { Answered, Outcome, Prepared, Rendition } from "./outcome.js";
import type { Outages } from "./recrawling/outages.js";
import {
  changeOf,
  hasSameHeaders,
  isSuccess,
  isTemporaryRedirect,
  noteSighting,
  type Standing,
  standingOf,
  watchOf,
} from "./recrawling/revisits.js";
import { INHERITED, type Redirects } from "./redirects.js";
import type { Rendering } from "./rendering/rendering.js";
import type { SessionWatch } from "./session.js";
import type { Surfacing } from "./surfacing/surfacing.js";
import { type Archived, repeatedVisit, visitOf } from "./visits.js";

export interface RecorderParts extends ConclusionsParts {
  store: StoreReader;
  archive: ArchiveWriter;
  discovery: Discovery;
  guards: Guards;
  shares: Shares | undefined;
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
  readonly #conclusions: Conclusions;

  constructor(parts: RecorderParts) {
    this.#parts = parts;
    this.#conclusions = new Conclusions(parts);
  }

  async record(fresh: readonly Outcome[]): Promise<void> {
    const { ledger, frontier, session, outages, guards, discovery, settings, run } = this.#parts;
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
    await ledger.load(answers.map(({ analysis }) => analysis.links));
    await guards.examine(answers);
    for (const outcome of outcomes) {
      if (outcome.kind === "prepared") await this.#onPrepared(outcome);
      else {
        const wasQueued = outcome.entry.state === "queued";
        if (outcome.kind === "answered") await this.#onAnswer(outcome, standing(outcome));
        else if (outcome.kind === "failed") this.#conclusions.onFailure(outcome);
        else if (outcome.kind === "refused") this.#conclusions.refuse(outcome.entry, outcome.verdict);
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

  async #onPrepared({ lane, captures, robots }: Prepared): Promise<void> {
    for (const { response, request } of captures) await this.#parts.archive.append(response, request);
    if (robots?.changed) this.changedRobots.add(lane.origin);
    if (robots && lane.queue.best) await this.#parts.discovery.meetSitemaps(lane.queue.best.key);
  }

  async #consultStore(entry: Entry): Promise<void> {
    if (entry.needsPrevious) entry.previous = (await this.#parts.store.page(entry.key))?.visit ?? null;
    else {
      const verdict = await this.#parts.guards.screen(entry);
      if (verdict) this.#conclusions.refuse(entry, verdict);
    }
  }

  async #onAnswer(answer: Answered, standing: Standing): Promise<void> {
    const { frontier, journal, guards, run, isRecrawl } = this.#parts;
    const { entry, response, analysis } = answer;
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
      entry.ways = analysis.shell && !visit.rendered ? entry.ways | Via.Shell : entry.ways & ~Via.Shell;
    const links = standing.kind === "replaced" ? usableLinks(answer) : [];
    const newLinks = previous ? links.filter(({ key }) => !this.#parts.ledger.get(key)).length : 0;
    const change =
      !entry.auxiliary && (previous || (isRecrawl && isFirst)) ? changeOf(answer, standing.kind, previous) : undefined;
    frontier.hosts.laneOf(entry.origin)!.failures = 0;

    if (standing.kind === "doubted") {
      visit.aside = true;
      const watch = watchOf(entry, previous!);
      const missingSince = response.status === 404 ? (watch.missingSince ?? run) : watch.missingSince;
      if (isSuccess(previous))
        entry.watch = { ...watch, missingSince, failures: response.status === 404 ? 0 : (watch.failures ?? 0) + 1 };
      else noteSighting(answer, previous!, false, 0);
      this.#conclusions.leaveQueue(entry, standing.rule);
    } else {
      const mayComeBack = isHop || (isSuccess(previous) && isTemporaryRedirect(response.status));
      if (previous && !(analysis.location && mayComeBack))
        noteSighting(answer, previous, change !== undefined, newLinks);
      if (previous && standing.kind !== "same") guards.forget(entry);
      if (standing.kind === "replaced") await this.#takeIn(answer, visit, links);
      else if (standing.kind === "gone") this.#conclusions.finish(entry, "retired", standing.verdict);
      else
        this.#conclusions.leaveQueue(
          entry,
          entry.duplicateOf !== undefined || entry.soft404 || entry.reason ? entry.rule : undefined,
        );
    }
    // A redirect may yet lead back here, and the answer then must be held against the version before it.
    if (!analysis.location) entry.previous = undefined;
    if (change || (previous && isHop && !analysis.location)) journal.setChange(entry.url, change);
    this.#conclusions.addVisit({
      record: entry,
      visit,
      response,
      html: answer.rendition?.html,
      links,
      rule: entry.rule,
      change,
    });
  }

  /** Makes an answer its URL's current one, and follows where it leads. */
  async #takeIn(answer: Answered, visit: VisitRecord, links: readonly Link[]): Promise<void> {
    const { discovery, guards, shares, surfacing } = this.#parts;
    const { entry, response, analysis } = answer;
    const chain = analysis.location && links.length > 0 ? [...(entry.chain ?? []), entry.fingerprint] : undefined;
    if (chain && chain.length > LIMITS.redirects) {
      [visit.failure, visit.location] = ["redirect-loop", undefined];
      const rule = `still redirects after ${LIMITS.redirects} hops, to ${analysis.location}`;
      return this.#conclusions.finish(entry, "failed", { state: "failed", reason: "redirect-loop", rule });
    }
    const endorses = entry.counts;
    this.#conclusions.finish(entry, "fetched");
    entry.relevance = analysis.relevance;
    if (!chain && entry.ways & Via.Example) this.#conclusions.onExample(entry, analysis.exampleTerms, response.status);
    if (endorses) await shares?.endorse(entry.origin, links);
    if (chain) visit.links = packLinks([await this.#parts.redirects.follow(entry, response, links[0]!, chain)]);
    else {
      const all = surfacing ? await surfacing.extend(answer, links) : links;
      visit.links = packLinks(discovery.follow(entry, all, await guards.judge(answer, visit, all)));
    }
  }

  /** A payload that the archive holds already, as that of `earlier`, is not stored again. */
  async #archive(
    { response, shell, analysis: { capture } }: Answered,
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
    { entry, response, analysis, shell }: Answered,
    rendition: Rendition,
  ): Promise<ArchivedRendering> {
    const { archive, clock } = this.#parts;
    const { html, digest, loaded } = rendition;
    const record = conversionRecord(
      { ...response, url: entry.url },
      (shell ?? analysis.capture).id,
      rendition,
      clock(),
    );
    return { ...(await archive.append(record, loaded)), digest, bytes: html.length, loaded: loaded.length };
  }
}

/** A probe leads nowhere. A page that answers in place of a sitemap or an image is an error page, whatever its status. */
function usableLinks({ entry, analysis: { type, links, location } }: Answered): readonly Link[] {
  if (entry.auxiliary && !(entry.ways & Via.Sitemap)) return [];
  if (location || type === undefined) return links;
  if (entry.auxiliary) return [];
  const onlyEmbedded = (entry.ways & INHERITED) === Via.Embed;
  return onlyEmbedded ? links.filter(({ ways }) => !(ways & Via.Embed)) : links;
}
