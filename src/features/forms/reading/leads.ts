import { isCodeType } from "../../../content/http/media-type.js";
import { Directive } from "../../../content/robots/directives.js";
import { decodeText, detectCharset } from "../../../content/text/charset.js";
import type { PageReader } from "../../../core/parse/page-reader.js";
import { fingerprintOf } from "../../../model/hash.js";
import { isOnly, LinkFlag } from "../../../model/links.js";
import { LinkResolver } from "../../../url/resolve.js";
import { actionWord } from "../../../url/shapes.js";
import { scriptsOf, stringsInCode } from "./code.js";
import { type FoundForm, formsOf } from "./forms.js";
import { readMarkup } from "./markup.js";
import { resultsOf } from "./results.js";
import { scriptLinks } from "./script-links.js";

/** A successful response, fresh or from the archive. */
export interface Source {
  url: string;
  flags: number;
  /** For a script, the base URL of the page that loads it. */
  base: string | undefined;
  bytes: Uint8Array;
  isHtml: boolean;
  mediaType: string;
  charset: string | undefined;
}

export interface Wanted {
  scriptLinks: boolean;
  forms: boolean;
}

/** What a response offers beyond its links. */
export interface Leads {
  base: string;
  scripts: string[];
  guesses: { url: string; isRelative: boolean }[];
  /** A hash of the strings of the relative guesses. */
  relatives: number;
  forms: FoundForm[];
  /** These two are of a page that only a form leads to: see `Results`. */
  views: string[];
  isListing: boolean;
}

const MAX_STRINGS = 10_000;

function addGuesses(leads: Leads, strings: Iterable<string>, resolve: (href: string) => string | undefined): void {
  const seen = new Set<string>();
  for (const text of strings) {
    if (seen.has(text)) continue;
    if (seen.add(text).size > MAX_STRINGS) return;
    const url = resolve(text);
    if (!url || actionWord(url)) continue;
    const isRelative = !/^(?:\/|https?:)/i.test(text);
    if (isRelative) leads.relatives ^= fingerprintOf(text);
    leads.guesses.push({ url, isRelative });
  }
}

export function leadsOf(source: Source, wanted: Wanted): Leads | undefined {
  const { url, flags, bytes, mediaType, charset = "utf-8", base = url } = source;
  const leads: Leads = { base, scripts: [], guesses: [], relatives: 0, forms: [], views: [], isListing: false };
  if (!source.isHtml) {
    if (!wanted.scriptLinks || !(flags & LinkFlag.Script || isCodeType(mediaType))) return undefined;
    const resolver = new LinkResolver(base);
    addGuesses(leads, scriptLinks(decodeText(bytes, charset)), (href) => resolver.resolve(href));
    return leads;
  }
  // A page in a script's place is an error page.
  if (flags & LinkFlag.Script && !(flags & LinkFlag.Link)) return undefined;
  const html = decodeText(bytes, charset);
  const isResult = wanted.forms && isOnly(flags, LinkFlag.Form);
  const hasForms = wanted.forms && /<form|ismap/i.test(html);
  if (!wanted.scriptLinks && !isResult && !hasForms) return undefined;
  const page = readMarkup(html, url, charset);
  leads.base = page.base;
  if (hasForms) leads.forms = formsOf(page);
  if (isResult) ({ views: leads.views, isListing: leads.isListing } = resultsOf(page));
  if (wanted.scriptLinks) {
    leads.scripts = scriptsOf(page);
    addGuesses(leads, stringsInCode(page), page.resolve);
  }
  return leads;
}

export const reader: PageReader<Wanted & Pick<Source, "base">, Leads | undefined> = {
  module: "features/forms/reading/leads.js",
  read({ job: { response, flags }, setup, body: { bytes, media, list }, found }, { base, ...wanted }) {
    if (list || (found.directives & Directive.NoFollow && !setup.ignoreRobots)) return undefined;
    const charset = found.charset ?? detectCharset(bytes, { declared: media.charset, syntax: "text" });
    const isHtml = found.type === "html";
    const leads = leadsOf({ url: response.url, flags, base, bytes, charset, isHtml, mediaType: media.essence }, wanted);
    if (leads?.isListing) {
      found.isListing = true;
      found.directives |= Directive.Listing;
      found.note ??= "a list of a form's results, which search and exports leave out";
    }
    return leads;
  },
};
