import { tokenOf } from "./product-token.js";

/** Bit flags for what a page asks of robots. `Listing` is the crawler's own, for a mere list of a form's results. */
export const Directive = { NoIndex: 1, NoFollow: 2, NoSnippet: 4, Listing: 8 } as const;

const FLAGS = new Map<string, number>([
  ["noindex", Directive.NoIndex],
  ["nofollow", Directive.NoFollow],
  ["nosnippet", Directive.NoSnippet],
  ["none", Directive.NoIndex | Directive.NoFollow],
]);

/** Any other word before a colon names a robot. */
const TAKES_VALUE = /^(?:max-[a-z-]+|unavailable[_-]after)$/;

/**
 * The `Directive` flags that one meta robots content or one X-Robots-Tag value sets for `agent`, a product token.
 * A prefix such as `otherbot:` holds until the next prefix, so repeated headers must be passed one at a time.
 */
export function parseDirectives(value: string, agent: string): number {
  const words = value.toLowerCase().match(/[^\s,;:]+|:/g) ?? [];
  let flags = 0;
  let addressedToUs = true;
  for (let index = 0; index < words.length; index++) {
    const word = words[index]!;
    if (words[index + 1] !== ":" || FLAGS.has(word)) {
      if (addressedToUs) flags |= FLAGS.get(word) ?? 0;
    } else if (TAKES_VALUE.test(word)) {
      // The value is stepped over: the `none` of `max-image-preview:none` is no directive.
      index += 2;
      if (addressedToUs && word === "max-snippet" && words[index] === "0") flags |= Directive.NoSnippet;
    } else if (/^[a-z*]/.test(word)) {
      // The test keeps the hours and minutes of an `unavailable_after` date from being taken for robots.
      addressedToUs = word === "*" || word === "robots" || tokenOf(word) === agent.toLowerCase();
    }
  }
  return flags;
}
