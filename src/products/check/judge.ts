import { STATUS_CODES } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Attribute } from "../../content/html/attributes.js";
import { Tag, tagId } from "../../content/html/elements.js";
import { Token } from "../../content/html/layout.js";
import { MarkupCursor } from "../../content/html/markup-cursor.js";
import { attributeValue, decodedText, hasWordAt } from "../../content/html/strings.js";
import type { Finding, Reply, Severity } from "../../model/findings.js";
import { LinkFlag } from "../../model/links.js";
import { Lru } from "../../model/lru.js";
import { anchorOf, spellingsOf } from "../../url/fragment.js";
import { isAuxiliaryKey, originOf } from "../../url/key.js";
import { PLACEHOLDER } from "./links.js";
import { shownHtml } from "./markup.js";
import type { CheckContext, CheckPlan } from "./plan.js";
import { REFUSALS, Role, type Route, type Target } from "./targets.js";
import type { DocumentRow, PendingLink } from "./walk.js";

type Verdict = Pick<Finding, "kind" | "severity" | "status" | "message">;

const describe = (status: number): string => `${status} ${STATUS_CODES[status] ?? ""}`.trim();

/** Of another site's failures, only those are errors that say the thing is not there. */
function verdictOnReply(reply: Reply, isOwn: boolean): Verdict | undefined {
  if (reply.kind === "unchecked") return undefined;
  const { status } = reply;
  const message = reply.kind === "failure" ? reply.message : (reply.missing ?? describe(reply.status));
  if (REFUSALS.has(status!) || (reply.kind === "failure" && reply.reason === "blocked"))
    return { kind: "blocked", severity: "warning", status, message };
  if (reply.kind === "response" && reply.status < 400 && !reply.missing) return undefined;
  const isAbsent = reply.kind === "response" ? status === 404 || status === 410 : reply.reason === "dns";
  return { kind: "broken-link", severity: isOwn || isAbsent ? "error" : "warning", status, message };
}

/** What is wrong with a link that takes this route, if anything, but for its fragment. */
function verdictOn(
  { end, redirects, loops }: Route,
  { scope, nameOf, explainMissing }: CheckPlan,
): Verdict | undefined {
  const isOwn = (url: string): boolean => scope.hasRootAt(originOf(url));
  if (loops) {
    const severity: Severity = redirects.every(({ url }) => isOwn(url)) ? "error" : "warning";
    return { kind: "broken-link", severity, status: redirects.at(-1)?.reply.status, message: "redirects without end" };
  }
  const verdict = end.reply && verdictOnReply(end.reply, isOwn(end.url));
  if (verdict?.status === 404) verdict.message = explainMissing?.(end.url) ?? verdict.message;
  if (verdict)
    return redirects.length > 0
      ? { ...verdict, message: `${verdict.message}, after a redirect to ${nameOf(end.url)}` }
      : verdict;
  // Another site's temporary redirects, to a login or a mirror, are nothing that a link could spare.
  const stop = redirects.findIndex(({ url, reply }) => !isOwn(url) && reply.status !== 301 && reply.status !== 308);
  const chain = stop < 0 ? redirects : redirects.slice(0, stop);
  if (chain.length < 2) return undefined;
  const message = `${chain.length} redirects lead to ${nameOf(chain.at(-1)!.reply.location!)}`;
  return {
    kind: "redirect",
    severity: "warning",
    status: end.reply?.kind === "response" ? end.reply.status : undefined,
    message,
  };
}

interface Judged extends Route {
  verdict: Verdict | undefined;
  /** The fragment that a redirect puts in the place of the link's. */
  fragment: string | undefined;
}

const DOCUMENTS_AT_A_TIME = 16;
const ROUTES_KEPT = 10_000;
const SCRIPTED_PAGES_KEPT = 200;
/** Code hosts put this before the ids in their users' text, and a script takes it into account. */
const USER_PREFIX = "user-content-";

/** Holds each link against what is known of its target. */
export class Judge {
  readonly #context: CheckContext;
  readonly #isComplete: boolean;
  readonly #routes = new Lru<number, Judged>(ROUTES_KEPT);
  readonly #scripted = new Lru<number, (name: string) => boolean>(SCRIPTED_PAGES_KEPT);

  /** `isComplete`: all pages that could hold a link were read. */
  constructor(context: CheckContext, isComplete: boolean) {
    this.#context = context;
    this.#isComplete = isComplete;
  }

  async judgeLinks(): Promise<void> {
    const { plan, scratch } = this.#context;
    let judged = 0;
    for (const document of scratch.rows<DocumentRow>("documents", "true", DOCUMENTS_AT_A_TIME)) {
      await this.#judge(document);
      if (judged++ % DOCUMENTS_AT_A_TIME > 0) continue;
      await nextTurn();
      plan.signal?.throwIfAborted();
    }
  }

  /** A seed that does not work is a finding too, if no link has made it one. */
  judgeStart(id: number): Route {
    const route = this.#routeOf(id);
    const { start, verdict } = route;
    if (verdict && verdict.kind !== "redirect" && !(start.roles & Role.Checked))
      this.#context.report({ ...verdict, page: start.url, target: start.url });
    return route;
  }

  async #judge({ id: self, url: page, links }: DocumentRow): Promise<void> {
    const { plan, targets, report } = this.#context;
    const isOwn = plan.scope.hasRootAt(originOf(page));
    const isSitemap = isAuxiliaryKey(targets.get(self).key);
    for (const [id, number, flags, written] of JSON.parse(links) as PendingLink[]) {
      const { start, end, verdict, fragment } = this.#routeOf(id);
      const line = number || undefined;
      if (verdict) {
        const isLesser = !isOwn || flags & LinkFlag.Listed || PLACEHOLDER.test(start.url);
        report({ ...verdict, severity: isLesser ? "warning" : verdict.severity, page, target: start.url, line });
      }
      if (!end.anchored || (verdict && verdict.kind !== "redirect")) continue;
      if (isSitemap && this.#isComplete && !(end.roles & Role.Linked))
        report({
          kind: "orphan",
          severity: "warning",
          page,
          target: start.url,
          message: "in the sitemap, but no page links to it",
        });
      const anchor = fragment === undefined ? written : anchorOf(fragment);
      if (!anchor || this.#has(end, anchor)) continue;
      const finding = {
        ...(await this.#missing(end, anchor, isOwn)),
        page,
        target: written ? `${start.url}#${written}` : start.url,
        line,
      };
      // A template's link to a part of the page itself is one problem, though its target differs on each page.
      report(finding, id === self ? `#${written}` : undefined);
    }
  }

  #has({ id }: Target, anchor: string): boolean {
    const { targets } = this.#context;
    return spellingsOf(anchor).some((name) => targets.hasAnchor(id, name) || targets.hasAnchor(id, USER_PREFIX + name));
  }

  async #missing(page: Target, anchor: string, isOwn: boolean): Promise<Verdict> {
    const name = spellingsOf(anchor)[0]!;
    const alike = this.#context.targets.anchorLike(page.id, name);
    const mayAppear = !alike && (await this.#scriptedIn(page))(name);
    const remark = alike ? `, though there is "${alike}"` : mayAppear ? ", unless a script adds it" : "";
    const severity = isOwn && !mayAppear && !PLACEHOLDER.test(name) ? "error" : "warning";
    return { kind: "broken-anchor", severity, message: `no element has the id "${name}"${remark}` };
  }

  /** Few pages lack an anchor, so these are read a second time and the others are spared the search. */
  async #scriptedIn({ id, key, url }: Target): Promise<(name: string) => boolean> {
    const { store, reread } = this.#context.plan;
    let test = this.#scripted.get(id);
    if (!test) {
      const visit = (await store.page(key))?.visit;
      test = visit?.record ? scriptedAnchors(await shownHtml(reread, url, visit)) : () => false;
      this.#scripted.set(id, test);
    }
    return test;
  }

  #routeOf(id: number): Judged {
    const { plan, targets } = this.#context;
    let judged = this.#routes.get(id);
    if (!judged) {
      const route = targets.follow(id);
      const fragment = route.redirects.findLast(({ reply }) => reply.fragment !== undefined)?.reply.fragment;
      judged = { ...route, fragment, verdict: verdictOn(route, plan) };
      this.#routes.set(id, judged);
    }
    return judged;
  }
}

/** A page with less text than this is a shell that its script fills. */
const SHELL_TEXT = 20;
const HEADINGS = new Set(["h1", "h2", "h3", "h4", "h5", "h6"].map(tagId));
const NOSCRIPT = tagId("noscript");
const QUOTED = /["'`]#?([^"'`\s<>\\]{1,200})(?=\\?["'`])/g;

/** Every way to make an id of some words keeps their letters and digits. */
const essenceOf = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");

/** Says of a missing anchor whether the page's scripts may well supply it. Having a script is not sign enough. */
function scriptedAnchors(html: Buffer): (name: string) => boolean {
  const names = new Set<string>();
  const headings = new Set<string>();
  const cursor = new MarkupCursor(html, false);
  const { token } = cursor;
  let [hasScript, textLength, inNoscript] = [false, 0, false];
  let heading: string | undefined;
  for (;;) {
    const kind = cursor.next();
    const text =
      heading !== undefined || textLength < SHELL_TEXT ? decodedText(html, token.textStart, token.textEnd) : "";
    if (heading !== undefined) heading += text;
    if (!inNoscript) textLength += text.trim().length;
    if (kind === Token.End) break;
    if (kind !== Token.StartTag && kind !== Token.EndTag) continue;
    const opens = kind === Token.StartTag;
    const id = cursor.attribute("id");
    // An id that the page lacks but its source has is in a template.
    if (id !== undefined) names.add(id);
    for (const { nameStart, valueStart, valueEnd } of cursor.attributes)
      if (hasWordAt(html, nameStart, "data-")) names.add(attributeValue(html, valueStart, valueEnd).replace(/^#/, ""));
    if (token.tag === NOSCRIPT) inNoscript = opens;
    else if (HEADINGS.has(token.tag)) {
      if (heading) headings.add(essenceOf(heading));
      heading = opens && id === undefined ? "" : undefined;
    } else if (opens && token.tag === Tag.Script && token.keyword(Attribute.Type) !== "application/ld+json") {
      hasScript = true;
      const code = html.toString("utf8", token.end, cursor.rawTextEnd ?? token.end);
      for (const [, word] of code.matchAll(QUOTED)) names.add(word!);
    }
  }
  return (name) => hasScript && (textLength < SHELL_TEXT || names.has(name) || headings.has(essenceOf(name)));
}
