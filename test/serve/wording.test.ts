import { expect, test } from "vitest";
import { pace } from "../../src/web/wording.js";

test("a pace agrees with its figure as it is shown", () => {
  expect([0.5, 0.9999, 12].map(pace)).toEqual(["0.5 URLs a second", "1 URL a second", "12 URLs a second"]);
});
