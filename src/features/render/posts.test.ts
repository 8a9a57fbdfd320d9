import { expect, test } from "vitest";
import { effectOf } from "./posts.js";

const effect = (body: string, type = "application/json") =>
  effectOf({ body: Buffer.from(body), headers: [["Content-Type", type]] });

test.each([
  ["{ books { title } }", "reads"],
  ['query A($f: F = {a: "}"}) { mutation(f: $f) { ...B } } # mutation\nfragment B on C { d }', "reads"],
  ['{ a(b: """ } mutation { """) }', "reads"],
  ["mutation{buy}", "writes"],
  ["query A { a },mutation B { buy }", "writes"],
  ["# query\rmutation # why\n{ buy }", "writes"],
  ["subscription { news }", "unknown"],
  ["DELETE FROM books", "unknown"],
  ["query", "unknown"],
])("the document %j %s", (query, expected) => {
  expect([effect(JSON.stringify({ query })), effect(query, "application/graphql")]).toEqual([expected, expected]);
});

test("a batch reads only if all of it does, and what is no JSON object writes", () => {
  const bodies = ['[{"query":"{a}"},{"query":"{b}"}]', '[{"query":"{a}"},{"id":1}]', "[]", "a=1", "null", ""];
  expect(bodies.map((body) => effect(body))).toEqual(["reads", "unknown", "unknown", "writes", "writes", "writes"]);
});
