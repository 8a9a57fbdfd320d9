import { expect, test } from "vitest";
import { Zone } from "../../content/html/text-sink.js";
import { TopicReader } from "./reader.js";
import { termsOfTopic } from "./terms.js";

function matchOf(topic, text, zone = 0) {
  const [reader, bytes] = [new TopicReader(), Buffer.from(text)];
  reader.text(bytes, 0, bytes.length, zone);
  return reader.against(termsOfTopic(topic), "");
}

test("no repetition of one word outweighs meeting them all", () => {
  expect(matchOf("bird nest", "bird ".repeat(99)).relevance).toBeCloseTo(0.495);
  expect(matchOf("bird nest", "birds nest").relevance).toBe(0.5);
});

test("menus do not count, and character references are read", () => {
  expect(matchOf("bird", "bird", Zone.Boilerplate).relevance).toBe(0);
  expect(matchOf("vögel", "V&ouml;gel").relevance).toBe(0.5);
});

test("a link's cues are its own words, those near it, and the match of its page", () => {
  const match = matchOf("bird nest", "nest nest nest cars cars cars cars");
  const near = match.cuesOf("http://site.test/birds.html", "Go", 100);
  expect(near).toMatchObject({ anchor: 0.5, context: 0.5, page: expect.closeTo(3 / 9 / 2) });
  expect(match.cuesOf("http://site.test/%", "Go", 1000)).toMatchObject({ anchor: 0, context: 0 });
});
