import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { randomFor, times, words } from "../../../test/support/pages.js";
import { isToken, kindOf, patternOf, variantOf } from "../../url/patterns.js";
import { copyEvidence, type Likeness } from "./duplicates.js";
import { IdleParts } from "./ignored-parameters.js";
import type { Budget, Noise } from "./lessons.js";
import { FeatureMemory } from "./memory.js";
import { NoiseFloors } from "./noise.js";
import { Profiler, profileText } from "./profile.js";
import { minHash } from "./sketch.js";
import { describeMissing, looksMissing, saysNotFound } from "./soft-404.js";
import { TrapBudgets } from "./traps.js";
import { partsOf } from "./url-parts.js";

const SITE = "http://site.test";
const featuresOf = (text: string, path = "/") => profileText(SITE + path, Buffer.from(text)).features;

describe("a URL", () => {
  test.each([
    ["/blog/2020/06/title", "/blog/*/*/*"],
    ["/docs/api/list.html", "/docs/api/*"],
    ["/cal.php?month=3", "/cal.php?*"],
    ["/a/a/a/a/a/a/", "/a/a/*/*"],
  ])("%s has the pattern %s", (path, pattern) => expect(patternOf(SITE + path)).toBe(pattern));

  test("has a kind by the names of its parameters", () => {
    expect(kindOf(`${SITE}/?c=1&page=2`)).toBe(kindOf(`${SITE}/?c=7&page=9`));
    expect(kindOf(`${SITE}/?c=1&page=2`)).not.toBe(kindOf(`${SITE}/?item=1`));
  });

  test.each([
    ["/docs/v2/a/b", "/docs/v1/a/b", "2 v2"],
    ["/a?lang=de", "/a", "2 lang=de"],
    ["/a/a/x", "/a/x", "2 a"],
    ["/a/a/a/x", "/a/a/x", "3 a"],
  ])("%s differs from %s by %s", (copy, original, variant) => {
    expect(variantOf(SITE + copy, SITE + original)).toBe(variant);
  });

  test("has tokens that are no words, slugs or dates", () => {
    expect(["9f86d081884c7d65", "aB3xK9mQ2z", "1700000000"].every(isToken)).toBe(true);
    expect(["introduction", "top-10-tips", "2020-06-01", "report2020v2.html"].some(isToken)).toBe(false);
  });
});

describe("a page after others", () => {
  test.each([
    ["new words", words(1), words(2), true],
    ["a few words that are all it has", "red fox runs far", "old owl sits still", true],
    ["other measurements", "1.1 2.2 3.3 4.4 5.5 6.6 7.7", "2.1 3.2 4.3 5.4 6.5 7.6 8.7", true],
    ["another date", "Nothing is on 3.4.2020 at 10:15", "Nothing is on 5.6.2021 at 11:45", false],
    [
      "another request id",
      "id 3f2a91bc-1d4e-4a7b-9c3d-5e6f7a8b9c0d 0.12 s",
      "id 7b1c22de-8f3a-4c5d-8e1f-2a3b4c5d6e7f 0.31 s",
      false,
    ],
    [
      "its prices in another order",
      times(20, (n) => `${words(n, 4)}\n${n}.99`).join("\n"),
      times(20, (n) => `${words(19 - n, 4)}\n${19 - n}.99`).join("\n"),
      false,
    ],
  ])("with %s", (_, first, second, productive) => {
    const memory = new FeatureMemory();
    memory.observe(1, featuresOf(first));
    expect(memory.observe(1, featuresOf(second)).productive).toBe(productive);
  });

  test("is judged by its own host, also after a restart", () => {
    const memory = new FeatureMemory();
    memory.observe(1 << 8, featuresOf(words(1)));
    const restored = new FeatureMemory(memory.bytes);
    expect([1 << 8, 1 << 9].map((host) => restored.observe(host, featuresOf(words(1))).productive)).toEqual([
      false,
      true,
    ]);
  });
});

describe("noise", () => {
  test("takes two looks to prove, and two to disprove", () => {
    const floors = new NoiseFloors({});
    floors.wantsLook("/*", false);
    const after = (count: number) => {
      floors.learn("/*", [count, 0, 0]);
      return floors.floorOf("/*")?.[0];
    };
    expect([12, 8, 0, 0].map(after)).toEqual([undefined, 15, 15, undefined]);
  });

  test("costs a quiet pattern a dozen requests in 100,000", () => {
    const floors = new NoiseFloors({});
    expect(times(100_000, () => floors.wantsLook("/*", false)).filter(Boolean)).toHaveLength(12);
  });
});

describe("a copy", () => {
  const likeness = (origin: string, title: string, text: string): Likeness => {
    const { features, textHash } = profileText(`${origin}/`, Buffer.from(text));
    const sketch = {
      textHash,
      canonical: undefined,
      size: features.length,
      themeFree: true,
      bins: minHash(features)?.bins,
    };
    return { fingerprint: text.length, origin, url: `${origin}/`, digest: text, title, sketch };
  };

  test("is found with a line added, and never with a third of its text replaced", () => {
    fc.assert(
      fc.property(fc.nat(), (key) => {
        const [start, end] = [words(key, 200), words(`${key} end`, 100)];
        const original = likeness(SITE, "Story", `${start}\n${end}`);
        const evidence = (text: string) =>
          copyEvidence(likeness("http://other.test", "Story | Other", text), original, true);
        expect(evidence(`${start}\n${end}\nReprinted with kind permission`)).toMatch(/the same text/);
        expect(evidence(`${start}\n${words(`${key} other`, 100)}`)).toBeUndefined();
      }),
      { seed: 5 },
    );
  });

  test("is not another subject written up from the same template", () => {
    const page = (name: string) => likeness(SITE, name, `${words("template", 120)}\nIt is about ${name}`);
    expect(copyEvidence(page("kettles"), page("toasters"), false)).toBeUndefined();
  });
});

describe("a soft 404", () => {
  test.each([
    ["404 - Page not found", true],
    ["Страница не найдена", true],
    ["页面不存在", true],
    ["Lost and not found: a memoir", false],
    ["FileNotFoundException", false],
    ["404", false],
  ])("by the title %s: %s", (title, expected) => expect(saysNotFound(title, "")).toBe(expected));

  test("is not a page with a picture or figures of its own, nor the front page of a section", () => {
    const caption = "Use the arrows to browse this collection";
    const missing = describeMissing(featuresOf(caption))!;
    const profiler = new Profiler(`${SITE}/`);
    profiler.text(Buffer.from(caption), 0, caption.length, 0);
    profiler.boundary();
    profiler.media("/1.jpg");
    expect(looksMissing(`${SITE}/a/1`, profiler.finish(undefined).features, missing)).toBe(false);
    expect(looksMissing(`${SITE}/a/1`, featuresOf(`${caption}\n1.1 2.2 3.3 4.4 5.5 6.6`), missing)).toBe(false);
    expect(looksMissing(`${SITE}/a/index.html`, featuresOf(caption), missing)).toBe(false);
    expect(looksMissing(`${SITE}/a/1`, featuresOf(caption), missing)).toBe(true);
  });
});

describe("what is learned stays bounded", () => {
  test("in features", () => {
    const [memory, random] = [new FeatureMemory(), randomFor("features")];
    for (let page = 0; page < 150; page++)
      memory.observe(
        0,
        new Int32Array(5000).map(() => random() * 2 ** 32),
      );
    expect(memory.bytes.length).toBe(8 * 2 ** 20);
  });

  test("in patterns and rules", () => {
    const [budgets, noise, parts]: [Record<string, Budget>, Record<string, Noise>, Record<string, never>] = [
      {},
      {},
      {},
    ];
    const [traps, floors, idle] = [
      new TrapBudgets(budgets, new FeatureMemory()),
      new NoiseFloors(noise),
      new IdleParts(parts),
    ];
    for (let n = 0; n < 2000; n++) {
      const url = `${SITE}/${words(n, 3).replaceAll(" ", "")}/${"x".repeat(n)}?a=1`;
      const outcome = { productive: true, usefulLinks: false, leadsOn: true, exactCopy: false, variant: undefined };
      traps.settle({ url, suspicion: undefined }, outcome);
      floors.wantsLook(patternOf(url), false);
      idle.observe(partsOf(url)[0]!, true);
    }
    expect(JSON.stringify([budgets, noise, parts]).length).toBeLessThan(100_000);
  });
});
