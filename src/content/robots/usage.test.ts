import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, flood } from "../../../test/support/mutations.js";
import { mergeUsage, parseUsage } from "./usage.js";

test.each([
  ["search=yes, ai-input=yes,ai-train=no", { search: true, "ai-input": true, "ai-train": false }],
  ["train-ai=n, ai-use=y", { "ai-train": false, "ai-input": true }],
  ["AI_Train = No", { "ai-train": false }],
  ["/blog/ search=n;since=2025", { search: false }],
  ["bots=n, search=y", { search: true, "ai-input": false, "ai-train": false }],
  ["train-genai=n, train-ai=y", { "ai-train": false }],
  ["search=maybe, constructor=y, ai-train", {}],
])("%s", (value, expected) => {
  expect(parseUsage(value)).toEqual(expected);
});

test("a refusal wins in any order", () => {
  const merged = mergeUsage({ search: true, "ai-train": false }, undefined, { search: false, "ai-train": true });
  expect(merged).toEqual({ search: false, "ai-train": false });
});

test("never throws, and takes linear time", () => {
  fc.assert(fc.property(damaged("/a search=yes, all=n;x"), (bytes) => void parseUsage(bytes.toString())));
  for (const unit of ["a", " ", "a=", ",", "/"]) expect(parseUsage(`a${flood(unit)}!`)).toEqual({});
});
