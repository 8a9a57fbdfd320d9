import { expect, test } from "vitest";
import { inFirecrawlWords } from "./wording.js";

test.each([
  ["the body is larger than --max-size 30MB.", "the body is larger than the limit of 30MB."],
  ["no response within --timeout 0.3.", "no response within the `timeout` of 0.3 s."],
  ["Stopped at --max-time, with 2 URLs not followed.", "Stopped at `timeout`, with 2 URLs not followed."],
  [
    "1 page was not rendered. To render them: --render auto",
    "1 page was not rendered. To render them: `fastMode: false`",
  ],
  [
    "TLS failed; trust its issuer with --ca FILE, or skip the check with --insecure.",
    "TLS failed; trust its issuer with --ca FILE, or skip the check with `skipTlsVerification: true` (the server's owner sets --ca when starting it).",
  ],
  ["It links only outside its folder. For the whole site: --scope host", "It links only outside its folder."],
  ['"a@href" names an attribute. Take that with --select.', '"a@href" names an attribute.'],
  ["--no-external is set", "--no-external is set (the server's owner sets --no-external when starting it)"],
  ["1 page could not be rendered; `dragline pages` gives the cause for each.", "1 page could not be rendered."],
  [
    "A POST was not sent, to:\n  /order\nIf it only reads: dragline recrawl --all",
    "A POST was not sent, to:\n  /order",
  ],
  ['"--depth" is no URL, nor is https://a.test/--insecure', '"--depth" is no URL, nor is https://a.test/--insecure'],
])("%s", (message, reworded) => {
  expect(inFirecrawlWords(message)).toBe(reworded);
});
