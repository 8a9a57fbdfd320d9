import { html } from "../support/pages.js";
import type { Reply } from "../support/web.js";

const MENU = '<nav><a href="/docs/">Home</a> <a href="/docs/tides">Tides</a> <a href="/docs/kit">Kit</a></nav>';

export function page(title: string, content: string, head = ""): string {
  return html(title, `${MENU}\n<main><h1>${title}</h1>\n${content}</main>\n<footer>All rights reserved</footer>`, head);
}

export const TIDES = page(
  "Picking a tide",
  `<p>The lowest water comes a day or two after a new or a full moon.</p>
<h2>When to arrive</h2>
<p>Arrive an hour before low water, and bring <a href="kit">the right kit</a>.</p>`,
);

export const KIT = page("What to bring", "<p>Wear boots with a good grip. A hand lens costs 12 euros.</p>");

/** The site that most guides crawl. A test changes it by assigning to a path. */
export function rockPools(): Record<string, Reply> {
  return {
    "/docs/": page("Rock pools", '<p>When to go, what to bring, and <a href="crabs">who lives there</a>.</p>'),
    "/docs/tides": TIDES,
    "/docs/kit": KIT,
    "/docs/crabs": page("Hermit crabs", "<p>A hermit crab lives in a borrowed shell, and moves house as it grows.</p>"),
  };
}
