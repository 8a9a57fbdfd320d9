import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { currentSurface, missingFrom, parseReport, REPORT } from "../../scripts/api/surface.js";

test("the public API has not narrowed, and its report is complete", async () => {
  const [promised, current] = [parseReport(readFileSync(REPORT, "utf8")), await currentSurface()];
  expect(missingFrom(current, promised), "programs rely on these").toEqual([]);
  expect(missingFrom(promised, current), "run `npm run docs`").toEqual([]);
});
