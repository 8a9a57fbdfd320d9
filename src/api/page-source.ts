import { Directive } from "../content/robots/directives.js";
import type { PageRecord } from "../model/store.js";
import type { Source } from "../products/search/search-index.js";
import { standingOf } from "../products/search/standing.js";

/** What the index would read of a page. One that is asked for by name is read even if search and exports leave it out. */
export function sourceOf({ record, visit }: PageRecord): Source | undefined {
  const admitted = { ...record, duplicateOf: undefined, soft404: false };
  return standingOf({
    record: admitted,
    visit: visit && { ...visit, directives: visit.directives & ~Directive.NoIndex },
  }).source;
}
