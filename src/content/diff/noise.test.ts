import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutNoise, withoutTokens } from "./noise.js";

const AT = Date.parse("2025-03-31T18:00:20Z");

function isNoise(before: string, after: string, at = AT, elapsed = 1000): boolean {
  const [old, fresh] = withoutNoise({ text: before, at }, { text: after, at: at + elapsed });
  return old === fresh;
}

const inZone = (timeZone: string, locale: string, style: Intl.DateTimeFormatOptions): ((at: number) => string) =>
  new Intl.DateTimeFormat(locale, { timeZone, ...style }).format;

test.each<[string, (at: number) => string]>([
  ["ISO 8601", (at) => new Date(at).toISOString()],
  ["HTTP", (at) => new Date(at).toUTCString()],
  ["JavaScript", (at) => new Date(at).toString()],
  ["Unix", (at) => `${at}`],
  ["Kathmandu", inZone("Asia/Kathmandu", "en-GB", { timeStyle: "short" })],
  ["Berlin", inZone("Europe/Berlin", "de-DE", { dateStyle: "medium", timeStyle: "medium" })],
  ["Phoenix", inZone("America/Phoenix", "en-US", { dateStyle: "full", timeStyle: "short" })],
])("a clock is noise at any time: %s", (name, format) => {
  const [moments, gaps] = [fc.integer({ min: AT, max: AT + 5e9 }), fc.integer({ min: 1, max: 7e9 })];
  fc.assert(
    fc.property(moments, gaps, (at, gap) => {
      const line = (time: number): string => `It is ${format(time).replace(/\s/g, " ")}.`;
      expect(isNoise(line(at), line(at + gap), at, gap), `${name}: ${line(at)} ${line(at + gap)}`).toBe(true);
    }),
  );
});

test.each([
  ["Generated at 03:10:11", "Generated at 09:44:02"],
  ["Posted 5 minutes ago", "Posted an hour ago"],
  ["Rendered in 0.031 s", "Rendered in 0.2 s"],
  ["Session: 3f9a1c0b77d2e4a1", "Session: 90be11f3a6c8d507"],
  ["12 users online", "9 users online"],
  ["Last saved by Ann", "Last saved by Ann · Currently being edited by Bob"],
])("%s against %s is noise", (before, after) => expect(isNoise(before, after)).toBe(true));

test.each([
  ["Opens at 9:00", "Opens at 10:00"],
  ["Record: 2:03:59", "Record: 2:01:39"],
  ["Due 2025-06-01 10:00:00", "Due 2025-06-02 10:00:00"],
  ["Due 2025-06-01T10:00:00Z", "Due 2025-06-01T11:00:00Z"],
  ["Due 2025-03-31", "Due 2025-04-01"],
  ["Ref 3f9a1c0b77d2e4a1", "Ref 90be11f3a6c8d507"],
  ["Session: Keynotes", "Session: Workshops"],
  ["Call 2125551234", "Call 2125551235"],
  ["Pi is 3.14159265358", "Pi is 3.14159265359"],
  ["The session starts today", "The session finishes today"],
])("%s against %s is an edit", (before, after) => expect(isNoise(before, after)).toBe(false));

const [HOUR, DAY] = [3_600_000, 86_400_000];

test.each(["de", "fr", "es", "it", "nl", "pl", "ru", "pt", "sv", "tr", "hi", "vi", "ja", "zh", "ko"])(
  "an age that has grown with the time is noise in any language: %s",
  (language) => {
    const line = (count: number, unit: Intl.RelativeTimeFormatUnit): string =>
      `Ann, ${new Intl.RelativeTimeFormat(language).format(-count, unit)}\nTea`;
    expect(isNoise(line(5, "minute"), line(3, "hour"), AT, 3 * HOUR)).toBe(true);
    expect(isNoise(line(22, "hour"), line(8, "day"), AT, 7 * DAY)).toBe(true);
    expect(isNoise(line(3, "day"), line(14, "day"), AT, DAY)).toBe(false);
    expect(isNoise(line(3, "day"), `${line(4, "day")} pot`, AT, DAY)).toBe(false);
  },
);

test.each([
  ["Vor 3 Tagen geändert", "Vor 4 Tagen geändert", true],
  ["发布于3天前", "发布于4天前", true],
  ["キャンセルは3日前まで", "キャンセルは4日前まで", false],
  ["En az 3 gün önce iptal edin", "En az 4 gün önce iptal edin", false],
  ["Lieferung in 3 Tagen", "Lieferung in 4 Tagen", false],
  ["Offset -3 d", "Offset -4 d", false],
  ["Posted today", "Posted yesterday", true],
  ["Posted 5 hours ago", "Posted yesterday", true],
  ["Gestern geändert", "Vorgestern geändert", true],
  ["Ann, vor einer Stunde", "Ann, vor einem Tag", true],
  ["Publié il y a une heure", "Publié hier", true],
  ["Publié hier", "Publié avant-hier", true],
  ["Ann, un'ora fa", "Ann, ieri", true],
  ["Ann, een uur geleden", "Ann, 1 dag geleden", true],
  ["Обновлено час назад", "Обновлено вчера", true],
  ["更新: 昨日", "更新: 2 日前", true],
  ["Ann, gestern", "Ann, heute", false],
  ["Ann, gestern", "Ann, vor 9 Tagen", false],
  ["Ann час назад", "Bob час назад", false],
  ["Sale ends today", "Sale ends now", false],
  ["Sale ends today", "Sale ends this week", false],
  ["Heute geschlossen", "Morgen geschlossen", false],
])("a day later, whether %s against %s is noise: %s", (before, after, expected) =>
  expect(isNoise(before, after, AT, DAY)).toBe(expected),
);

test("today's date is noise on another day", () => {
  expect(isNoise("Monday, 31 March 2025", "Wednesday, 2 April 2025", AT, 2 * 86_400_000)).toBe(true);
});

test("a URL loses its tokens, and keeps what names a page", () => {
  expect(withoutTokens("/a;jsessionid=1?id=3f9a1c0b77d2&x=3f9a1c0b77d2&t=1743444020&n=5&utm_source=b")).toBe(
    "/a;jsessionid=?id=3f9a1c0b77d2&x=&t=&n=5&utm_source=",
  );
});

test("a duration is noise if it has grown by the time between the two fetches, and a program wrote it", () => {
  expect(isNoise("Home 26 seconds 3", "Home 5.0 minutes 3", AT, 275_000)).toBe(true);
  expect(isNoise("Age: 1.4 days", "Age: 8.4 days", AT, 7 * 86_400_000)).toBe(true);
  expect(isNoise("Battery: 8.5 hours", "Battery: 10.5 hours", AT, 275_000)).toBe(false);
  expect(isNoise("Returns within 7 days", "Returns within 14 days", AT, 7 * 86_400_000)).toBe(false);
});
