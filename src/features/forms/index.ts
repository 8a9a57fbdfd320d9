import { defineFeature } from "../../core/feature.js";
import { isOnly, LinkFlag } from "../../model/links.js";
import { wholeNumber } from "../../model/option-values.js";
import type { OptionTable, Stored } from "../../model/options.js";
import type { Settings } from "../../model/settings.js";
import type { Rule } from "../../url/rules.js";
import { skip } from "../../url/rules.js";
import { assetExtension } from "../../url/shapes.js";
import { notesOf, summarise } from "./summary.js";

/** What an earlier run has queued is not wanted once its flag is off. */
function leftoverRule({ forms, scriptLinks, assets }: FormSettings): Rule {
  return ({ url, flags }) => {
    if (!forms && isOnly(flags, LinkFlag.Form)) return skip("excluded", "a form's query, and --forms is off");
    if (scriptLinks) return undefined;
    if (isOnly(flags, LinkFlag.InCode)) return skip("excluded", "a guess from a script, and --script-links is off");
    const isMereScript = flags & LinkFlag.Script && !assets && (!(flags & LinkFlag.Link) || assetExtension(url));
    return isMereScript ? skip("extension", "a script, and --assets and --script-links are off") : undefined;
  };
}

const options = {
  scriptLinks: {
    group: "What to crawl",
    type: "switch",
    default: false,
    affectsRules: true,
    also: ["request"],
    label: "Follow URLs in scripts",
    help: "try URLs found in scripts, JSON and event handlers",
  },
  forms: {
    group: "What to crawl",
    type: "switch",
    default: false,
    affectsRules: true,
    also: ["request"],
    label: "Fill in search forms",
    help: "reach pages behind GET forms and server-side image maps",
  },
  formBudget: {
    group: "What to crawl",
    type: "count",
    takes: "n",
    parse: wholeNumber(1),
    default: 500,
    also: ["request"],
    label: "Queries for each form",
    help: "queries for each form (default: 500)",
  },
} as const satisfies OptionTable;

export type FormSettings = Settings & Stored<typeof options>;

/** Reaches pages that no link leads to: behind forms, and named in scripts. */
export const forms = defineFeature({
  options,
  async create(run, settings) {
    const rule = leftoverRule(settings);
    if (settings.forms || settings.scriptLinks) return new (await import("./feature.js")).DeepWeb(run, settings, rule);
    return {
      rules: [rule],
      start: async () => void (await run.whenChanged("surfacedBy", [false, false], () => undefined)),
    };
  },
  summarise,
  describe: (summary) => ({ notes: notesOf(summary), excused: summary.failedGuesses }),
});
