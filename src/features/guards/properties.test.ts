import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, flood, jumbled } from "../../../test/support/mutations.js";
import { Feature, profileText } from "../../content/html/profile.js";
import { scanHtml } from "../../content/html/scan.js";
import { kindOf, nameOf, patternOf, variantOf } from "../../url/patterns.js";
import { FeatureMemory } from "./memory.js";
import { minHash, packSketch, similarity, unpackSketch } from "./sketch.js";
import { probeFolder, saysNotFound } from "./soft-404.js";
import { partsOf } from "./url-parts.js";

const HOME = "http://site.test/";
const SEEDED = { seed: 5, numRuns: 300 };
const texts = damaged(
  "Price 12.99, id 9f86d081 &amp; caf&eacute; &#1087;\n页面不存在。 Страница не найдена — ok\n".repeat(4),
);
const targets = jumbled(["/", "?", "&", ";", "=", "%", "%2F", "a", "sid", "12", "9f86d081884c7d65", "__proto__", "."]);

function readUrl(url: string): void {
  expect(patternOf(url).length).toBeLessThan(260);
  expect(kindOf(url).length).toBeLessThan(430);
  expect(nameOf(url).length).toBeLessThan(260);
  expect(probeFolder(url).endsWith("/") && url.startsWith(probeFolder(url))).toBe(true);
  expect(variantOf(url, url)).toMatch(/^\d+ $/);
  for (const { without } of partsOf(url)) expect(without.startsWith(HOME) && without.length <= url.length).toBe(true);
  const { profile } = scanHtml(Buffer.from(`<img src="${url.replaceAll('"', "&quot;")}">`), {
    agent: "",
    profileAs: url,
  });
  expect(profile!.features).toHaveLength(1);
}

test("any bytes have a profile, which is no news the second time and whose sketch can be stored", () => {
  fc.assert(
    fc.property(texts, (bytes) => {
      const { features, textHash, opening } = profileText(HOME, bytes);
      saysNotFound(bytes.toString(), opening);
      const memory = new FeatureMemory();
      memory.observe(0, features);
      expect(memory.observe(0, features).productive).toBe(false);
      const sketch = {
        textHash,
        canonical: undefined,
        size: features.length,
        themeFree: true,
        bins: minHash(features)?.bins,
      };
      expect(unpackSketch(packSketch(sketch))).toEqual(sketch);
      if (sketch.bins) expect(similarity(sketch, sketch)).toBe(1);
    }),
    SEEDED,
  );
});

test("any URL has a short pattern, and parts that leave it on its origin", () => {
  fc.assert(
    fc.property(targets, (target) => readUrl(HOME + target)),
    SEEDED,
  );
});

test.each(["a", "a ", "1.", "&", "&#", "\n", "页", "9f ", " - ", "oops "])(
  "a text of two million %j is read",
  (unit) => {
    const { features, opening } = profileText(HOME, Buffer.from(flood(unit)));
    expect(features.length).toBeLessThanOrEqual(Feature.Max);
    expect(saysNotFound(flood(unit), opening)).toBe(false);
  },
);

test.each(["a", "a/", "1a", "?a=1&", ";a", "=", "9f86d081884c7d65/"])(
  "two million %j in a URL make one pattern",
  (unit) => {
    const url = HOME + flood(unit);
    readUrl(url);
    expect(patternOf(url + unit)).toBe(patternOf(url));
  },
);
