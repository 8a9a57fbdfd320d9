import type { Feature } from "../../core/feature.js";
import { defineFeature } from "../../core/feature.js";
import { InputError } from "../../model/errors.js";
import { LinkFlag } from "../../model/links.js";
import type { Parser } from "../../model/option-values.js";
import { listOf, text } from "../../model/option-values.js";
import type { OptionTable, Stored } from "../../model/options.js";
import { serialise } from "../../url/key.js";
import { parseSeed } from "../../url/seed.js";
import { stemsOf } from "./terms.js";

const words: Parser<string> = (value) => {
  const given = text(Array.isArray(value) ? value.join(" ") : value);
  if (stemsOf(given).length > 0) return given;
  throw new InputError(`"${given}" has no word that could tell pages apart. Give some, such as "bird species nest".`);
};

const example: Parser<string> = (value) => serialise(parseSeed(text(value)))!;

export type Topic = Stored<typeof options>;

export function hasTopic({ topic, like }: Topic): boolean {
  return topic !== undefined || like.length > 0;
}

const options = {
  topic: {
    group: "What to fetch first",
    type: "text",
    takes: "words",
    parse: words,
    default: undefined,
    also: ["request"],
    label: "Pages on this topic first",
    help: "fetch pages on this topic first",
  },
  like: {
    group: "What to fetch first",
    type: "list",
    takes: "url",
    parse: listOf(example),
    default: [],
    also: ["request"],
    label: "Pages like these first",
    help: "fetch pages like this one first",
  },
} as const satisfies OptionTable;

/** An example that an earlier run has left in the queue is a page like any other once it has had its turn. */
const withoutTopic: Feature = {
  afterRecord({ entry }) {
    if (!entry.inQueue) entry.flags &= ~LinkFlag.Example;
  },
};

export const topic = defineFeature({
  options,
  create: async (run, settings) =>
    hasTopic(settings) ? new (await import("./feature.js")).FocusedCrawl(run, settings) : withoutTopic,
});
