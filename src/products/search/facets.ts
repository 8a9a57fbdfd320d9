import type { DocumentType } from "../../model/document.js";
import { fingerprintOf } from "../../model/hash.js";
import { hostnameOf, originOf, pathOf, portOf } from "../../url/key.js";
import type { Filter } from "./query.js";
import type { Traits } from "./search-index.js";

/** `site:` tells paths apart down to this many folders. */
const MAX_FOLDERS = 8;

/** The facet of a page that is marked so. */
export const NOINDEX = "robots noindex";

/** Each run of parts from the first on: a, a-b, a-b-c. */
function prefixes(parts: string[], separator: string): string[] {
  return parts.map((_, at) => parts.slice(0, at + 1).join(separator));
}

function pathFacets(path: string): string[] {
  return prefixes(path.split("/").filter(Boolean).slice(0, MAX_FOLDERS), "/").map((prefix) => `path ${prefix}`);
}

function domainFacets(hostname: string): string[] {
  return prefixes(hostname.split(".").reverse(), ".").map((domain) => `domain ${domain}`);
}

/** A facet as one token. No query word can begin with a private character, and a stemmer leaves digits alone. */
export function facetToken(facet: string): string {
  const hash = fingerprintOf(facet);
  // Two small integers are spelled several times faster than one double.
  const [high, low] = [(hash / 2 ** 25) | 0, hash & (2 ** 25 - 1)];
  return `\ue000${high.toString(36)}${low.toString(36).padStart(5, "0")}0`;
}

/** The facts about a page that filters ask for, as strings to look up. */
export function facetsOf(url: string, type: DocumentType, { language, kind }: Traits): string[] {
  const origin = originOf(url);
  return [
    `type ${type}`,
    `kind ${kind}`,
    `port ${portOf(origin)}`,
    ...domainFacets(hostnameOf(origin)),
    ...pathFacets(pathOf(url)),
    ...prefixes(language?.toLowerCase().split("-") ?? [], "-").map((tag) => `lang ${tag}`),
  ];
}

/** The facets that a page must all have for a filter to hold. */
export function facetsFor({ name, value }: Filter): string[] {
  if (name !== "site") return [`${name} ${value.toLowerCase().replaceAll("_", "-")}`];
  const address = value.replace(/^https?:\/\//i, "").replace(/^\*?\./, "");
  const url = URL.parse(`http://${address}`);
  if (!url) return [`site ${value}`];
  const port = /^[^/]*:(\d+)(?:\/|$)/.exec(address)?.[1];
  return [
    domainFacets(hostnameOf(url.origin)).at(-1)!,
    ...(port ? [`port ${Number(port)}`] : []),
    ...pathFacets(url.pathname).slice(-1),
  ];
}
