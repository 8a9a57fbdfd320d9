import { expect, test } from "vitest";
import { html, times, words } from "../support/pages.js";
import { serve } from "../support/web.js";
import { follow } from "./runner.js";

const SUBJECTS = [
  ["Birds", "A sparrow builds its nest, and every bird spreads its feathers."],
  ["Trains", "A locomotive leaves the station, and every train follows its rails."],
  ["Baking", "A baker kneads the dough, and every loaf rises in its oven."],
  ["Sailing", "A skipper trims the sail, and every boat finds its harbour."],
] as const;

/** The home page lists the four subjects, and each of those lists every fourth of the 200 articles. */
function magazine(path: string): string | undefined {
  const links = (hrefs: string[], text: (at: number) => string) =>
    hrefs.map((href, at) => `<a href="${href}">${text(at)}</a>`).join(" ");
  const sections = SUBJECTS.map(([name]) => `/${name.toLowerCase()}/`);
  if (path === "/")
    return html(
      "Magazine",
      links(sections, (at) => SUBJECTS[at]![0]),
    );
  const section = sections.indexOf(path);
  if (section >= 0) {
    const [name, text] = SUBJECTS[section]!;
    const articles = times(50, (at) => `/articles/${4 * at + section}`);
    return html(name, `<main><p>${text}</p>${links(articles, (at) => words(articles[at]!, 3))}</main>`);
  }
  const number = Number(/^\/articles\/(\d+)$/.exec(path)?.[1]);
  if (!(number < 200)) return undefined;
  const [name, text] = SUBJECTS[number % 4]!;
  return html(
    `${name}, part ${1 + (number >> 2)}`,
    `<main><p>${`${text} `.repeat(4)}</p><p>${words(path, 40)}</p></main>`,
  );
}

test("a topic", async () => {
  const web = await serve(magazine);
  const reader = await follow("topic", {
    sites: { "https://example.com": web },
    // A public site gets a pause between requests, so each choice knows the pages before it. On loopback, that takes one URL at a time.
    swap: { "--topic": "--concurrency 1 --topic", "--like": "--concurrency 1 --like" },
  });
  const aboutBirds = () => web.paths("/articles/").filter((path) => Number(path.split("/")[2]) % 4 === 0).length;
  await reader.runUntil("--like");
  expect(aboutBirds()).toBeGreaterThanOrEqual(25);
  web.requests.length = 0;
  await reader.runUntil();
  expect(aboutBirds()).toBeGreaterThanOrEqual(25);
});
