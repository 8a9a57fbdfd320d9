import { scanHtml } from "../../content/html/scan.js";
import { decodedText } from "../../content/html/strings.js";
import type { TextSink } from "../../content/html/text-sink.js";
import type { ParsedPage } from "../../core/parse/parser.js";
import { fingerprintOf } from "../../model/hash.js";
import { LinkFlag } from "../../model/links.js";

/** A clock or a line of advertising is no reason to render a page that has text of its own. Either of these is. */
const ENOUGH_GROWTH = 0.25;
const ENOUGH_BYTES = 200;

/** For a page that looks whole, these bytes must also be such a share of its text. */
const NOTABLE_GROWTH = 0.1;

/** What a rendering has brought beyond the page as it was sent. */
export interface Addition {
  /** Whether it has enough more text to count. */
  hasText: boolean;
  /** The keys of new links: within the page's origin, unless it is a stub. */
  links: string[];
}

export function looksWhole({ shell }: ParsedPage): boolean {
  return shell === undefined || shell === "possible";
}

export function additionTo(sent: ParsedPage, rendered: ParsedPage, origin: string): Addition {
  const { shell, textBytes } = sent;
  const bytes = rendered.textBytes - textBytes;
  const known = new Set(sent.links.map(({ key }) => key));
  const isWanted = (url: string): boolean => textBytes < ENOUGH_BYTES || url.startsWith(`${origin}/`);
  const links = rendered.links
    .filter(({ key, url, flags }) => flags & (LinkFlag.Link | LinkFlag.Forbidden) && !known.has(key) && isWanted(url))
    .map(({ key }) => key);
  const enough = Math.max(ENOUGH_BYTES, looksWhole(sent) ? NOTABLE_GROWTH * textBytes : 0);
  // What takes a placeholder's place may be shorter than it.
  const hasText = shell === "empty" ? bytes !== 0 : bytes > Math.min(ENOUGH_GROWTH * textBytes, enough);
  return { hasText, links };
}

/** A page's runs of text, without their white space. */
function runsOf(html: Buffer): string[] {
  const runs: string[] = [];
  const text: TextSink = {
    text: (bytes, start, end) => void runs.push(decodedText(bytes, start, end).replace(/\s+/g, "")),
    boundary: () => {},
    media: () => {},
  };
  scanHtml(html, { agent: "", text });
  return runs.filter(Boolean);
}

/** The same for two pages to which scripts have added the same text and `links`. */
export function fingerprintOfAddition(sent: Buffer, rendered: Buffer, links: readonly string[]): number {
  const known = new Set(runsOf(sent));
  return fingerprintOf([...runsOf(rendered).filter((run) => !known.has(run)), ...links].join());
}
