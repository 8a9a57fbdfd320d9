import { header } from "../../model/fetcher.js";
import type { Reply } from "../../model/findings.js";
import { LinkFlag, unpackLinks } from "../../model/links.js";
import type { FailureReason, SkipReason, UrlRecord } from "../../model/records.js";
import { documentOf, type VisitRecord } from "../../model/records.js";
import { isHashRoute } from "../../model/renderer.js";
import type { PageRecord } from "../../model/store.js";
import { siteOf } from "../../url/domain.js";
import { fragmentOf } from "../../url/fragment.js";
import { isAuxiliaryKey, originOf, pathOf, sitemapKey, urlKey } from "../../url/key.js";
import type { Validation } from "./html/validation.js";
import { linksOf } from "./links.js";
import { type Content, contentOf } from "./markup.js";
import type { CheckContext, CheckPlan } from "./plan.js";
import { Role, type Target } from "./targets.js";

/** A link that waits for its verdict. A line of 0 and an empty anchor stand for none. */
export type PendingLink = [target: number, line: number, flags: number, anchor: string];

/** A row of `documents`. */
export interface DocumentRow {
  url: string;
  id: number;
  /** `PendingLink[]` as JSON. */
  links: string;
}

interface Loaded {
  target: Target;
  page?: PageRecord;
  content?: Content;
}

const SCHEMA = `
  CREATE TABLE documents (id INTEGER, url TEXT, links TEXT);
  CREATE TABLE spellings (likeness TEXT PRIMARY KEY, id INTEGER) WITHOUT ROWID`;

const READ_TOGETHER = 16;
const AS_A_PAGE = LinkFlag.Link | LinkFlag.Seed | LinkFlag.Listed | LinkFlag.Feed | LinkFlag.Forbidden | LinkFlag.Guess;

/** Goes through a stored crawl along its links, so that what nothing leads to any more is left out. */
export class Walk {
  pages = 0;
  links = 0;
  readonly #context: CheckContext;
  readonly #validation: Validation | undefined;

  /** `validation` is given each page of the site, and the walk waits for it. */
  constructor(context: CheckContext, validation: Validation | undefined) {
    this.#context = context;
    this.#validation = validation;
    context.scratch.exec(SCHEMA);
  }

  meet(written: string, roles: number, key = urlKey(written)): number {
    const url = this.#context.plan.map(written);
    const keyOf = isAuxiliaryKey(key) ? sitemapKey : urlKey;
    return this.#context.targets.meet(url, url === written ? key : keyOf(url), roles);
  }

  /** Notes a reply, and meets the URL that it redirects to. */
  settle(target: Target, reply: Reply, wantsProbe = false): void {
    const location = reply.kind === "response" && reply.location;
    if (location) target.next = this.meet(location, 0, (isAuxiliaryKey(target.key) ? sitemapKey : urlKey)(location));
    target.reply = reply;
    this.#context.targets.save(target, wantsProbe);
  }

  /** Looks up all that has been met, and all that it leads to. */
  async run(): Promise<void> {
    const { plan, targets } = this.#context;
    for (let batch = targets.takeNew(READ_TOGETHER); batch.length > 0; batch = targets.takeNew(READ_TOGETHER)) {
      plan.signal?.throwIfAborted();
      for (const loaded of await Promise.all(batch.map((target) => this.#load(target)))) await this.#takeIn(loaded);
      plan.onProgress?.({ step: "reading", done: this.pages });
    }
    targets.spreadRoles();
  }

  async #load(target: Target): Promise<Loaded> {
    const { plan } = this.#context;
    const { url, key } = target;
    target.outside = !plan.scope.has(urlKey(url), originOf(url));
    if (plan.isIgnored(url)) return { target: { ...target, reply: { kind: "unchecked", reason: "ignored" } } };
    // A sitemap that --map leads to was given to the crawl as a seed, and is stored as a page is.
    const page = (await plan.store.page(key)) ?? (isAuxiliaryKey(key) ? await plan.store.page(urlKey(url)) : undefined);
    if (page && this.#isSeedsEntry(page.record)) target.outside = false;
    target.reply = page ? await storedReply(plan, page) : { kind: "unchecked", reason: "queued" };
    if (!page?.visit || !isGood(target.reply)) return { target, page };
    // A page that came in place of an image, or from another site, is not the site's to mend.
    if (page.visit.type === "html" && (target.outside || page.record.auxiliary || !(page.record.flags & AS_A_PAGE)))
      return { target };
    return { target, page, content: await contentOf(plan.reread, page.record.url, page.visit) };
  }

  /** What a seed lists on its own site is part of that site, in whichever folder. */
  #isSeedsEntry({ flags, origin }: UrlRecord): boolean {
    return (flags & LinkFlag.Entry) !== 0 && this.#context.plan.scope.hasRootAt(origin);
  }

  async #takeIn({ target, page, content }: Loaded): Promise<void> {
    const reply = target.reply!;
    if (reply.kind === "unchecked") {
      if (reply.reason === "duplicate" && page?.duplicateOf) target.next = this.meet(page.duplicateOf, 0);
      const isOpen = (target.outside || !page) && !target.next && !/^(ignored|action|too-large)$/.test(reply.reason);
      return this.settle(
        target,
        isOpen && !this.#context.plan.probe ? { kind: "unchecked", reason: "scope" } : reply,
        isOpen,
      );
    }
    const visit = isGood(reply) ? page?.visit : undefined;
    if (visit && (content || visit.links?.length)) target.next = this.#otherSpelling(target, visit);
    target.anchored = content?.html !== undefined && !content.sent.refreshes && !content.cut;
    this.settle(target, reply);
    if (visit && target.next === undefined) await this.#read(target, visit, content);
  }

  /** `/a/`, `/a/index.html` and `/a/?from=menu` with one body, by http or https, are one page, which is reported once. */
  #otherSpelling({ id, url, key }: Target, visit: VisitRecord): number | undefined {
    const path = pathOf(url).replace(/(?<=\/)index\.\w+$|\.html?$/, "");
    const likeness = `${documentOf(visit).digest} ${isAuxiliaryKey(key)} ${siteOf(originOf(url))}${path}`;
    const query = "INSERT INTO spellings VALUES (?, ?) ON CONFLICT DO UPDATE SET id = id RETURNING id";
    const first = this.#context.scratch.value<number>(query, likeness, id)!;
    return first === id ? undefined : first;
  }

  async #read(self: Target, visit: VisitRecord, content: Content | undefined): Promise<void> {
    const { plan, scratch, targets, report } = this.#context;
    const pending: PendingLink[] = [];
    const unseen = new Map(unpackLinks(visit.links ?? new Uint8Array()).map((link) => [link.fingerprint, link.flags]));
    const linked = (key: string): number => (content?.html && key !== self.key ? Role.Linked : 0);
    if (content) {
      const { links, findings } = linksOf(content, self, visit.charset ?? "utf-8");
      for (const finding of findings) report({ ...finding, page: self.url });
      if (content.cut)
        report({ kind: "html", severity: "warning", page: self.url, message: "too large to be checked whole" });
      this.links += links.length;
      for (const { url, key, line = 0, flags, anchor = "", isChecked } of links) {
        if (key === self.key && !anchor) continue;
        const id = this.meet(url, (isChecked ? Role.Checked : 0) | linked(key), key);
        unseen.delete(id);
        if (isChecked) pending.push([id, line, flags, anchor]);
      }
    }
    // The crawl also knows the links that no markup shows: those of headers, scripts, sitemaps and documents.
    unseen.delete(self.id);
    const met = new Set(pending.map(([id]) => id));
    for (const record of unseen.size > 0 ? await plan.store.findByFingerprint([...unseen.keys()]) : []) {
      const { url, key, origin, fingerprint } = record;
      const flags = unseen.get(fingerprint)!;
      const mapped = plan.map(url);
      const isInList = visit.type === undefined && !content;
      const isInScope =
        this.#isSeedsEntry(record) || plan.scope.has(urlKey(mapped), mapped === url ? origin : originOf(mapped));
      // No server sees a hash route, and the URL without it has been met above.
      const isAskable = !(flags & LinkFlag.Guess) && !isHashRoute(url);
      const isChecked = isAskable && (isInList ? isInScope || flags & LinkFlag.Sitemap : content !== undefined);
      const id = this.meet(url, (isChecked ? Role.Checked : 0) | linked(key), key);
      if (isChecked && !met.has(id) && id !== self.id)
        pending.push([id, 0, isInList ? flags | LinkFlag.Listed : flags, ""]);
    }
    if (pending.length > 0)
      scratch.run("INSERT INTO documents VALUES (?, ?, ?)", self.id, self.url, JSON.stringify(pending));
    if (!content?.html) return;
    this.pages++;
    targets.addAnchors(self.id, content.anchors);
    if (!isHashRoute(self.url)) await this.#validation?.add(self.url, content.html);
  }
}

export function isGood(reply: Reply | undefined): boolean {
  return reply?.kind === "response" && reply.status < 300 && !reply.missing;
}

/** A recrawl keeps a page's last good version through errors. A check wants the response that came last. */
async function latestVisit({ store }: CheckPlan, { record, visit }: PageRecord): Promise<VisitRecord | undefined> {
  if (!visit || record.rule === undefined) return visit;
  const last = (await store.history(record.key)).at(-1);
  return last?.aside ? last : visit;
}

/** What the crawl last heard from a URL. If that is a success, it is the page's current visit. */
async function storedReply(plan: CheckPlan, page: PageRecord): Promise<Reply> {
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
    return { kind: "response", status, missing: soft404 && status < 300 ? rule || "a missing page" : undefined };
  const written = visit.record && header(await plan.reread(url, visit), "location");
  return { kind: "response", status, location, fragment: fragmentOf(written ?? "") };
}
