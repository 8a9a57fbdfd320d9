import type { Rewrite } from "../../content/diff/rewrite.js";
import type { Version } from "../../content/diff/substance.js";
import type { PageReader } from "../../core/parse/page-reader.js";
import { decodedBody } from "../../core/parse/read-body.js";
import type { Difference } from "../../model/changes.js";
import { LIMITS } from "../../model/limits.js";

/** Holds a page against its previous version. */
export const reader: PageReader<{ previous: Version; region: string | undefined }, Comparison> = {
  module: "features/recrawl/reader.js",
  async read({ job: { response } }, { previous, region }) {
    const { comparison } = await import("../../content/diff/compare.js");
    const body = await decodedBody(response, LIMITS.parsedBytes);
    const { difference, rewrite } = comparison(previous, { ...response, body }, region);
    // Two bodies that are too long to compare whole are known to differ somewhere.
    return { difference: difference ?? (body.length === LIMITS.parsedBytes ? {} : undefined), rewrite };
  },
};

interface Comparison {
  /** Set if the page differs in a way that counts. */
  difference: Difference | undefined;
  /** Set if that is more than an edit. */
  rewrite: Rewrite | undefined;
}
