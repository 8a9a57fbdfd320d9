import { setImmediate as nextTurn } from "node:timers/promises";
import type { Finding } from "../../model/findings.js";
import { LinkFlag } from "../../model/links.js";
import { Lru } from "../../model/lru.js";
import type { Scratch } from "../../store/sqlite/scratch.js";
import { anchorOf, spellingsOf } from "../../url/fragment.js";
import { isAuxiliaryKey, originOf } from "../../url/key.js";
import { PLACEHOLDER } from "./citations.js";
import { shownHtml } from "./content.js";
import type { CheckPlan } from "./plan.js";
import { scriptedAnchors } from "./scripted.js";
import { Mark, type Route, type Target, type Targets } from "./targets.js";
import { type Verdict, verdictOn } from "./verdicts.js";
import type { DocumentRow, Pending } from "./walk.js";

export interface JudgeParts {
  plan: CheckPlan;
  scratch: Scratch;
  targets: Targets;
  report(finding: Finding, subject?: string): void;
  /** Whether all pages that could hold a link were read. */
  isComplete: boolean;
}

interface Judged extends Route {
  verdict: Verdict | undefined;
  /** The fragment that a redirect puts in the place of the link's. */
  fragment: string | undefined;
}

const ROUTES_KEPT = 10_000;
const SCRIPTED_PAGES_KEPT = 200;
/** Code hosts put this before the ids in their users' text, and a script takes it into account. */
const USER_PREFIX = "user-content-";

/** Holds each link against what is known of its target. */
export class Judge {
  readonly #parts: JudgeParts;
  readonly #routes = new Lru<number, Judged>(ROUTES_KEPT);
  readonly #scripted = new Lru<number, (name: string) => boolean>(SCRIPTED_PAGES_KEPT);

  constructor(parts: JudgeParts) {
    this.#parts = parts;
  }

  async judgeLinks(): Promise<void> {
    const { plan, scratch } = this.#parts;
    for (const documents of scratch.batches<DocumentRow>("documents", 16)) {
      for (const document of documents) await this.#judge(document);
      await nextTurn();
      plan.signal?.throwIfAborted();
    }
  }

  /** A seed that does not work is a finding too, if no link has made it one. */
  judgeStart(id: number): Route {
    const route = this.#routeOf(id);
    const { start, verdict } = route;
    if (verdict && verdict.kind !== "redirect" && !(start.marks & Mark.Cited))
      this.#parts.report({ ...verdict, page: start.url, target: start.url });
    return route;
  }

  async #judge({ id: self, url: page, links }: DocumentRow): Promise<void> {
    const { plan, targets, report, isComplete } = this.#parts;
    const isOwn = plan.scope.hasRootAt(originOf(page));
    const isSitemap = isAuxiliaryKey(targets.get(self).key);
    for (const [id, number, flags, written] of JSON.parse(links) as Pending[]) {
      const { start, end, verdict, fragment } = this.#routeOf(id);
      const line = number || undefined;
      if (verdict) {
        const isLesser = !isOwn || flags & LinkFlag.Listed || PLACEHOLDER.test(start.url);
        report({ ...verdict, severity: isLesser ? "warning" : verdict.severity, page, target: start.url, line });
      }
      if (!end.anchored || (verdict && verdict.kind !== "redirect")) continue;
      if (isSitemap && isComplete && !(end.marks & Mark.Linked))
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
    const { targets } = this.#parts;
    return spellingsOf(anchor).some((name) => targets.hasAnchor(id, name) || targets.hasAnchor(id, USER_PREFIX + name));
  }

  async #missing(page: Target, anchor: string, isOwn: boolean): Promise<Verdict> {
    const name = spellingsOf(anchor)[0]!;
    const alike = this.#parts.targets.anchorLike(page.id, name);
    const mayAppear = !alike && (await this.#scriptedIn(page))(name);
    const remark = alike ? `, though there is "${alike}"` : mayAppear ? ", unless a script adds it" : "";
    const severity = isOwn && !mayAppear && !PLACEHOLDER.test(name) ? "error" : "warning";
    return { kind: "broken-anchor", severity, message: `no element has the id "${name}"${remark}` };
  }

  /** Few pages lack an anchor, so these are read a second time and the others are spared the search. */
  async #scriptedIn({ id, key, url }: Target): Promise<(name: string) => boolean> {
    const { store, reread } = this.#parts.plan;
    let test = this.#scripted.get(id);
    if (!test) {
      const visit = (await store.page(key))?.visit;
      test = visit?.record ? scriptedAnchors(await shownHtml(reread, url, visit)) : () => false;
      this.#scripted.set(id, test);
    }
    return test;
  }

  #routeOf(id: number): Judged {
    const { plan, targets } = this.#parts;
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
