// An option, `--max-params N`, with the rule that reads it. To add it, save it as src/features/params/index.ts, and
// name `params` in FEATURES in src/api/features.ts.
import { defineFeature } from "../../src/core/feature.js";
import { limit, wholeNumber } from "../../src/model/option-values.js";
import type { OptionTable } from "../../src/model/options.js";
import { skip } from "../../src/url/rules.js";

const options = {
  maxParams: {
    group: "Limits",
    type: "count",
    takes: "n",
    parse: limit(wholeNumber(0)),
    default: Infinity,
    affectsRules: true,
    also: ["request"],
    help: "no URLs with more query parameters than this",
  },
} as const satisfies OptionTable;

export const params = defineFeature({
  options,
  create: (_run, { maxParams }) => ({
    rules: [
      ({ url }) =>
        new URL(url).searchParams.size > maxParams ? skip("limit", `more than --max-params ${maxParams}`) : undefined,
    ],
  }),
});
