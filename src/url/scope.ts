import type { Root } from "../model/records.js";
import type { ScopeKind } from "../model/settings.js";
import { domainOf, siteOf } from "./domain.js";
import { folderOf, originOf, pathOf, urlKey, withoutRoute } from "./key.js";

/** The folder that a URL would be if it were one: `/docs/` for `/docs`. */
export function ownFolder(url: string): string {
  const path = pathOf(urlKey(url));
  return path.endsWith("/") ? path : `${path}/`;
}

/** Which URLs belong to the crawl. Within a run it only grows, so nothing that it admitted has to be taken back. */
export class Scope {
  readonly kind: ScopeKind;
  /** For each site or domain, the folders that are in scope. */
  readonly #folders = new Map<string, Set<string>>();

  constructor(kind: ScopeKind) {
    this.kind = kind;
  }

  /** Takes in a root, and says whether the scope grew. */
  add(root: Root): boolean {
    const origin = originOf(root.url);
    const folder = this.kind === "prefix" ? (root.folder ?? ownFolder(root.url)) : "/";
    const name = this.#nameOf(origin);
    const folders = this.#folders.get(name) ?? new Set();
    if (covers(folders, folder)) return false;
    this.#folders.set(name, folders.add(folder));
    return this.kind !== "any";
  }

  has(key: string, origin: string): boolean {
    if (this.kind === "any") return true;
    const folders = this.#folders.get(this.#nameOf(origin));
    const sent = withoutRoute(key);
    return folders !== undefined && (covers(folders, folderOf(sent)) || folders.has(`${pathOf(sent)}/`));
  }

  /** Whether any part of this origin is in scope. */
  touches(origin: string): boolean {
    return this.kind === "any" || this.hasRootAt(origin);
  }

  hasRootAt(origin: string): boolean {
    return this.#folders.has(this.#nameOf(origin));
  }

  #nameOf(origin: string): string {
    return this.kind === "domain" ? domainOf(origin) : siteOf(origin);
  }
}

function covers(folders: ReadonlySet<string>, folder: string): boolean {
  for (let end = 1; end > 0; end = folder.indexOf("/", end) + 1) {
    if (folders.has(folder.slice(0, end))) return true;
  }
  return false;
}
