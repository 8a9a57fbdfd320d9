import type { CompareOptions, Comparison, Version } from "../../content/diff/compare.js";
import type { PageReader } from "../../core/parse/page-reader.js";
import { decodedBody } from "../../core/parse/read-body.js";
import { LIMITS } from "../../model/limits.js";

/** Holds a page against its previous version. */
export const reader: PageReader<CompareOptions & { previous: Version }, Comparison> = {
  module: "features/recrawl/reader.js",
  async read({ job: { response } }, { previous, ...options }) {
    const { compareVersions } = await import("../../content/diff/compare.js");
    const body = await decodedBody(response, LIMITS.parsedBytes);
    const found = await compareVersions(previous, { ...response, body }, options);
    // Two bodies that are too long to compare whole are known to differ somewhere.
    return body.length === LIMITS.parsedBytes ? { ...found, difference: found.difference ?? {} } : found;
  },
};
