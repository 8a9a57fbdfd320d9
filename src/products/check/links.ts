import { resolverFor } from "../../content/html/references.js";
import type { Finding } from "../../model/findings.js";
import { LinkFlag } from "../../model/links.js";
import { anchorOf, fragmentOf, spellingsOf } from "../../url/fragment.js";
import { originOf, withoutRoute } from "../../url/key.js";
import type { Target as Resolved } from "../../url/resolve.js";
import type { Content, Markup } from "./markup.js";

/** A reference, resolved. `anchor` is set if it remains to be seen whether the target has it. */
interface ResolvedLink extends Resolved {
  line: number | undefined;
  flags: number;
  anchor: string | undefined;
  isChecked: boolean;
}

export type PageFinding = Omit<Finding, "page">;

/** What a template engine should have replaced, in the browser or before. */
export const PLACEHOLDER = /\{\{|\$\{|<%|%7B%7B|\$%7B/i;
const FOR_ANOTHER_PROGRAM = /^(?!https?:)[a-z][a-z\d+.-]*:/i;
const MISTYPED_SCHEME = /^(h+t{1,3}p{1,2}s*|t+ps?|htts?):\/\//i;
/** Cloudflare hides mail addresses behind this link. A script turns it back, and the URL itself answers 404. */
const HIDDEN_ADDRESS = "/cdn-cgi/l/email-protection";

interface Resolution {
  links: ResolvedLink[];
  findings: PageFinding[];
}

/** Resolves a document's references as the crawl did, and finds what is wrong with them without asking anyone. */
export function linksOf(content: Content, self: Resolved, charset: string): Resolution {
  const { sent, rendered, anchors, html } = content;
  const written = resolve(sent, anchors, self, html ? charset : "utf-8");
  if (!rendered) return written;
  const built = resolve(rendered, anchors, self, "utf-8");
  return {
    links: withAdditions(written.links, built.links, ({ key, anchor }) => `${key} ${anchor}`),
    findings: withAdditions(written.findings, built.findings, ({ kind, target }) => `${kind} ${target}`),
  };
}

/** What only a page's scripts have added is on no line of its source. */
function withAdditions<Item>(written: Item[], built: Item[], nameOf: (item: Item) => string): Item[] {
  const known = new Set(written.map(nameOf));
  return [
    ...written,
    ...built.filter((item) => !known.has(nameOf(item))).map((item) => ({ ...item, line: undefined })),
  ];
}

function resolve(markup: Markup, anchors: ReadonlySet<string>, self: Resolved, charset: string): Resolution {
  const own = withoutRoute(self.url);
  const base = (markup.base !== undefined && resolverFor(own, charset).resolve(markup.base)) || own;
  const resolver = resolverFor(base, charset);
  const isSecure = self.url.startsWith("https:");
  const links: ResolvedLink[] = [];
  const findings: PageFinding[] = [];

  for (const { href, line, flags } of markup.references) {
    const mark = href.indexOf("#");
    const address = mark < 0 ? href : href.slice(0, mark);
    // In an image or an icon, a bare fragment points into the document whatever its base.
    if (address === "" && !(flags & LinkFlag.Link)) continue;
    if (FOR_ANOTHER_PROGRAM.test(address) && !MISTYPED_SCHEME.test(address)) continue;
    const target = address === "" && base === own ? self : resolver.target(address);
    if (!target) {
      const severity = PLACEHOLDER.test(href) ? "warning" : "error";
      findings.push({ kind: "broken-link", severity, target: href, line, message: "not a valid URL" });
      continue;
    }
    let anchor = flags & LinkFlag.Link ? anchorOf(fragmentOf(href)) : undefined;
    if (anchor && target.key === self.key && spellingsOf(anchor).some((name) => anchors.has(name))) anchor = undefined;
    // Following it takes a script, so the response to a plain GET says nothing.
    const isChecked = !(flags & LinkFlag.Action) && !target.url.endsWith(HIDDEN_ADDRESS);
    links.push({ url: target.url, key: target.key, line, flags, anchor, isChecked });
    if (isSecure && flags & LinkFlag.Embed && target.url.startsWith("http:")) {
      const message = "loaded over plain http by an https page";
      findings.push({ kind: "mixed-content", severity: "warning", target: target.url, line, message });
    }
  }

  const { password } = markup;
  const action = password?.action ? resolver.resolve(password.action) : undefined;
  if (password && (!isSecure || action?.startsWith("http:"))) {
    const message = isSecure ? `a password is sent to ${originOf(action!)}` : "a password field on a plain http page";
    findings.push({ kind: "insecure-form", severity: "warning", line: password.line, message });
  }
  return { links, findings };
}
