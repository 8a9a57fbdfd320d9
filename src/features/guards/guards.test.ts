import { describe, expect, test } from "vitest";
import { randomFor, times, words } from "../../../test/support/pages.js";
import { isToken, kindOf, patternOf, variantOf } from "../../url/patterns.js";
import { factsOfHtml } from "./facts.js";
import { IdleParts } from "./ignored-parameters.js";
import type { Budget, Noise } from "./lessons.js";
import { FeatureMemory } from "./memory.js";
import { NoiseFloors } from "./noise.js";
import { profileText } from "./profile.js";
import { saysNotFound } from "./soft-404.js";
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

describe("facts", () => {
  const at = Date.UTC(2026, 0, 1, 12, 30, 5);
  const factsAt = (path: string, markup: string) => factsOfHtml(markup, { url: SITE + path, startedAt: at });

  test.each([
    ["a date", "<h1>Monday, 3rd March 2025</h1>", "<h1>Friday, 18th April 2026</h1>"],
    ["a date in figures", "<p>None on 03.04.2025</p>", "<p>None on 2026-11-30</p>"],
    ["a date in the page's language", '<html lang="de">Nichts am 3. März', '<html lang="de">Nichts am 9. Oktober'],
    ["a date in Chinese", "<p>2025年3月4日</p>", "<p>2026年11月30日</p>"],
    ["the number in the URL", "<p>Page 21</p>", "<p>Page 37</p>"],
    ["numbers that follow from it", "<p>401 to 420 of all</p>", "<p>721 to 740 of all</p>"],
    ["a clock", "<p>Made at 12:30:04 in 0.31 s</p>", "<p>Made at 18:00:06 in 0.12 s</p>"],
  ])("are not made by %s", (_, first, second) => {
    const bare = (path, markup) => factsAt(path, markup).own.map(([, hash]) => hash);
    expect(bare("/list?page=21", first)).toEqual(bare("/list?page=37", second));
  });

  test.each([
    ["a price", "<p>$4.20</p>", "<p>$4.30</p>"],
    ["a time of day", "<p>Leaves at 10:15</p>", "<p>Leaves at 10:45</p>"],
    [
      "a picture in a style",
      '<div style="background: url(/a.jpg)"></div>',
      '<div style="background: url(/b.jpg)"></div>',
    ],
    [
      "known cells in a new row",
      "<table><tr><td>Ash<td>1<tr><td>Elm<td>2</table>",
      "<table><tr><td>Ash<td>2<tr><td>Elm<td>1</table>",
    ],
  ])("are made by %s", (_, first, second) => {
    const known = factsAt("/a", first).own.flat();
    expect(
      factsAt("/a", second)
        .own.flat()
        .filter((fact) => known.includes(fact)),
    ).toEqual([]);
    expect(known).not.toEqual([]);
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
