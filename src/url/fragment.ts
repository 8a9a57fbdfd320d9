import { pageUrl, unescaped } from "./key.js";

/** What follows the `#` of a reference, as it was written. */
export function fragmentOf(href: string): string | undefined {
  const mark = href.indexOf("#");
  return mark < 0 ? undefined : href.slice(mark + 1).replace(/[\t\n\r]|(?<! ) +$/g, "");
}

/**
 * The element that a fragment asks for, without any text directive. Undefined if it needs none: it means the top
 * of the page, or is a route or state for a script.
 */
export function anchorOf(fragment: string | undefined): string | undefined {
  const anchor = fragment?.split(":~:", 1)[0];
  return !anchor || /^(top$|[/!?]|[\w.-]+=)/i.test(anchor) ? undefined : anchor;
}

/** The ids that satisfy a fragment: as it is in the URL, or percent-decoded (HTML § 7.4.6.3). */
export function spellingsOf(anchor: string): string[] {
  if (!/[^!-~]|[%"<>`]/.test(anchor)) return [anchor];
  const encoded = new URL(`#${anchor}`, "http://host/").hash.slice(1);
  const decoded = encoded.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
  return [decoded, encoded];
}

/** A hash route without the last parameter of its query, and that one's value, which may be the id of a heading. */
export function routeAnchorOf(url: string): { route: string; anchor: string } | undefined {
  const [, rest, value] = (url.includes("#") && /^([^#]*#[/!].*)[?&][^?&=]+=([^?&]+)$/.exec(url)) || [];
  return rest ? { route: pageUrl(new URL(rest))!, anchor: unescaped(value!) } : undefined;
}
