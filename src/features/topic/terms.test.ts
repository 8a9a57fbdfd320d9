import { expect, test } from "vitest";
import { stemsOf, termsOfExample } from "./terms.js";

test.each([
  "mammal mammals",
  "chemical chemicals",
  "game games",
  "string strings",
  "class classes",
  "city cities",
  "movie movies",
  "virus viruses",
  "nest nests nesting nested",
  "compose composer composers",
  "music musical musicians",
  "Café cafe",
])("these have one stem: %s", (words) => {
  expect([...new Set(stemsOf(words))]).toHaveLength(1);
});

test("words keep their vowel signs, and text without spaces is cut into pairs", () => {
  expect(stemsOf("the पक्षी of 野鳥観察")).toEqual(["पक्षी", "野鳥", "鳥観", "観察"]);
});

test("an example's terms favour its title and its frequent words, and hold no numbers", () => {
  const terms = termsOfExample("Falcon", "The falcon hunts. A falcon dives, dives and dives in 1999.");
  expect(Object.keys(terms)).toEqual(stemsOf("falcon dives hunts"));
});
