import { test } from "vitest";
import { html } from "../support/pages.js";
import { serve } from "../support/web.js";
import { follow } from "./runner.js";

const BOOKS = [
  ["Winter Road", "Reed", "5.99"],
  ["Salt Marsh", "Okafor", "12.50"],
  ["Night Ferry", "Lindqvist", "8.00"],
  ["Low Water", "Moreau", "21.00"],
];

test("records to a spreadsheet", async () => {
  const cards = BOOKS.map(
    ([title, author, price], index) =>
      `<li class="card"><h2><a href="/item/${index + 1}">${title}</a></h2>
<p class="author">${author}</p><p class="price">€${price}</p></li>`,
  );
  const shop = await serve({ "/books/": html("Books", `<main><h1>Books</h1><ul>${cards.join("")}</ul></main>`) });
  const reader = await follow("records", { sites: { "https://shop.example": shop } });
  await reader.runUntil();
});
