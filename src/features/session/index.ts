import { defineFeature, type SummaryLines } from "../../core/feature.js";
import { InputError } from "../../model/errors.js";
import { type Parser, text } from "../../model/option-values.js";
import type { OptionTable } from "../../model/options.js";
import type { StoreReader } from "../../model/store.js";
import { plural } from "../../model/units.js";
import { parseSeed } from "../../url/seed.js";
import type { BrowserChoice } from "./sign-in.js";

export interface SessionSummary {
  /** What showed that the session had ended. */
  signedOut?: string;
  /** Why `login` did not succeed, with the site's own words if it had any. */
  signInError?: string;
  /** How often `login` did. */
  signIns?: number;
  /** The pages that asked for a login even in a new session. They are stored as they answered. */
  refusedPages?: number;
  /** Set if a seed leads to a login page. `isAll`: the crawl holds no other content. */
  loginPage?: { url: string; isAll: boolean };
}

export const loginUrl: Parser<string> = (value) => {
  const url = parseSeed(value instanceof URL ? value.href : text(value));
  if (url.username || url.password) throw new InputError("takes a URL without a name or a password in it.");
  return url.href;
};

const options = {
  /** It is stored, so that a later run's `user` goes to the form too, and into no header. */
  login: {
    group: "Access",
    type: "url",
    takes: "url",
    parse: loginUrl,
    default: undefined,
    also: ["serve", "mcp", "worker"],
    help: "sign in as --user with this page's form, and again whenever the session ends",
  },
} as const satisfies OptionTable;

function describe({ signIns = 0, refusedPages = 0, loginPage }: SessionSummary, dir: string): SummaryLines {
  const notes = signIns > 1 ? [`Signed in ${signIns} times, since the site asked for a login again.`] : [];
  if (refusedPages > 0)
    notes.push(`${plural(refusedPages, "page")} asked for a login even in a new session: this user may not see them.`);
  if (!loginPage) return { notes };
  const { url, isAll } = loginPage;
  const quoted = /^[\w./:-]+$/.test(url) ? url : `'${url.replaceAll("'", "%27")}'`;
  const problems = [
    `${isAll ? "The crawl got nothing but a login page" : "A seed leads to a login page"}, ${url}`,
    `  To sign in with its form: dragline crawl${dir} --login ${quoted} --user NAME:PASSWORD`,
    `  For single sign-on or a second factor: dragline login ${quoted} --out session.json`,
    `  and then: dragline crawl${dir} --cookies session.json`,
  ];
  return { notes, problems };
}

export const session = defineFeature({
  options,
  async create(run, settings, given) {
    const { login } = run.plan;
    if (!login) return new (await import("./watch.js")).Watch(run);
    // The options of rendering hold for signing in too.
    const [{ browser }, { render }] = [given as BrowserChoice, settings as BrowserChoice];
    return new (await import("./keeper.js")).Keeper(run, login, { browser, render });
  },
  async summarise(parts: readonly SessionSummary[], crawl?: { store: StoreReader }): Promise<SessionSummary> {
    const sum = (name: "signIns" | "refusedPages"): number | undefined =>
      parts.reduce((total, part) => total + (part[name] ?? 0), 0) || undefined;
    const { signedOut, signInError } = parts.at(-1) ?? {};
    const loginPage = crawl && !signedOut ? await (await import("./session.js")).loginPageOf(crawl.store) : undefined;
    return { signedOut, signInError, signIns: sum("signIns"), refusedPages: sum("refusedPages"), loginPage };
  },
  describe,
});
