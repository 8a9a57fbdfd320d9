import { expect, test } from "vitest";
import { IdleParts, IgnoredParameters } from "./ignored-parameters.js";
import { partsOf } from "./url-parts.js";

/** Whether a parameter that made no difference on eight pages is still idle after one pair that differs. */
function survives({ isRendered, productive }) {
  const partOf = (n) => partsOf(`http://shop.invalid/book/${n}?from=list`)[0];
  const idle = new IdleParts({});
  for (let n = 0; n < 8; n++) idle.observe(partOf(n), true);
  const earlier = {
    entry: { state: "fetched", url: "http://shop.invalid/book/9" },
    visit: { status: 200, digest: "one" },
  };
  const page = { entry: {}, digest: "other", productive, parts: [partOf(9)] };
  const visit = { rendered: isRendered ? { digest: "other" } : undefined };
  new IgnoredParameters({ get: () => earlier }).compare(page, visit, [], idle);
  return idle.isIdle(partOf(9));
}

test("what a browser added to one of two pages does not speak for their parameter, unless it is news", () => {
  expect(survives({ isRendered: true, productive: false })).toBe(true);
  expect(survives({ isRendered: true, productive: true })).toBe(false);
  expect(survives({ isRendered: false, productive: false })).toBe(false);
});
