import { expect, test } from "vitest";
import type { CheckSummary, UncheckedReason } from "../../model/findings.js";
import { describeUnchecked } from "./wording.js";

test.each<[UncheckedReason, { signedIn?: boolean; outside?: boolean }, string, string | undefined]>([
  ["robots", {}, "2 URLs disallowed by robots.txt", "--ignore-robots, on a site of your own"],
  ["robots", { outside: true }, "2 outside URLs disallowed by robots.txt", undefined],
  ["robots", { signedIn: true }, "2 URLs disallowed by robots.txt", "a check without credentials"],
  ["trap", {}, "2 URLs in a crawler trap", "--trust GLOB or --no-guards"],
  ["trap", { signedIn: true }, "2 URLs in a crawler trap", "--trust GLOB"],
  ["action", { signedIn: true }, "2 URLs likely to change something, such as a logout", "--anonymous"],
  ["too-large", {}, "2 URLs too large", "a higher --max-size"],
])("advises on URLs that are unchecked for %s, with %j", (reason, { signedIn, outside = false }, what, remedy) => {
  const summary = { signedIn, unchecked: [{ reason, outside, urls: 2 }] } as CheckSummary;
  expect(describeUnchecked(summary)).toEqual([[what, remedy]]);
});
