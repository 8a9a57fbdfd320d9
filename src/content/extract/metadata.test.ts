import { expect, test } from "vitest";
import { guessLanguage, languageTag } from "./language.js";
import { isoDate } from "./metadata.js";
import { type ExtractedPage, extractPage } from "./page.js";

const extract = (html: string): ExtractedPage => extractPage(html, { url: "https://example.com/a" });
const script = (json: string): string => `<script type="application/ld+json">${json}</script>`;

test("reads meta tags and OpenGraph", () => {
  const page = extract(`<html lang="pt_br"><title> A &amp;\n B </title><meta name="Description" content="About">
    <meta name="author" content="By Ann"><meta property="og:title" content="A"><link rel="canonical" href="/b">
    <meta property="article:published_time" content="2020-01-02T03:04:05+0100">`);
  expect(page).toMatchObject({ title: "A & B", language: "pt-BR" });
  expect(page.metadata).toEqual({
    description: "About",
    author: "Ann",
    published: "2020-01-02T03:04:05+01:00",
    canonical: "https://example.com/b",
    openGraph: { title: "A" },
  });
});

test("reads JSON-LD, and passes over what is damaged or too deep", () => {
  const article = { "@type": "Article", headline: "A", author: [{ "@id": "#ann" }, "Bo"], dateModified: "2021-05-06" };
  const data = { "@graph": [article, { "@id": "#ann", name: "Ann" }] };
  const deep = `${'{"a":'.repeat(5000)}1${"}".repeat(5000)}`;
  const page = extract(script("{oops") + script(deep) + script(`/*<![CDATA[*/${JSON.stringify(data)}/*]]>*/`));
  expect(page.title).toBe("A");
  expect(page.metadata).toEqual({ author: "Ann, Bo", modified: "2021-05-06", jsonLd: [data] });
});

test("takes the date that a post shows, but none of a listing's", () => {
  const date = (day: number): string =>
    `<a href="/${day}"><time class="entry-date published" datetime="2023-01-0${day}">x</time></a>`;
  expect(extract(date(8)).metadata.published).toBe("2023-01-08");
  expect(extract(date(8) + date(9)).metadata.published).toBeUndefined();
});

test("falls back on the first heading for a title", () => {
  expect(extract("<svg><title>Icon</title></svg><h2>First</h2>").title).toBe("First");
});

test.each([
  ["2020-01-02", "2020-01-02"],
  ["20200102", "2020-01-02"],
  ["2020-01-02 03:04:05.678Z", "2020-01-02T03:04:05Z"],
  ["Thu, 2 Jan 2020 23:00:00 GMT", "2020-01-02"],
  ["January 2, 2020", "2020-01-02"],
  ["2020-13-40", undefined],
  ["0001-01-01", undefined],
  ["page 2", undefined],
])("the date %s is %s", (text, iso) => expect(isoDate(text)).toBe(iso));

test.each([
  ["ZH-hant-tw", "zh-Hant-TW"],
  ["de, en", "de"],
  ["{{lang}}", undefined],
])("the language %s is %s", (declared, tag) => expect(languageTag(declared)).toBe(tag));

test.each([
  ["The tide is high and the boats are in the harbour.", "en"],
  ["Die Flut ist da und die Boote sind nicht mehr zu sehen.", "de"],
  ["La marée est haute et les bateaux sont dans le port.", "fr"],
  ["東京の図書館は月曜日に休館します。", "ja"],
  ["图书馆星期一闭馆。", "zh"],
  ["Библиотека закрыта по понедельникам.", "ru"],
  ["Бібліотека зачинена щопонеділка.", "uk"],
  ["bodaku rimeto fanu", undefined],
])("%s is guessed to be %s", (text, language) => expect(guessLanguage(text)).toBe(language));
