// A page as a model reads it, whether it is stored or has just been fetched.
import { z } from "zod";
import { clip, markdownParts } from "../../api/read/excerpts.js";
import type { PageDocument, Purpose } from "../../index.js";
import { InputError } from "../../model/errors.js";
import * as schemas from "../api/schemas.js";

export const PART_CHARACTERS = 20_000;
export const TITLE_CHARACTERS = 300;
/** So many pages are kept for the sake of their later parts. */
export const PAGES_KEPT = 4;
const OUTLINE_PARTS = 50;

export const PART_NUMBER = z.int().min(1).default(1).describe("Which part of a long page, from 1");

export const PAGE_PART = schemas.Hit.pick({ title: true, language: true }).extend({
  url: z.string().describe("After redirects"),
  type: z.string().optional(),
  fetchedAt: z.string(),
  part: z.int(),
  parts: z.int(),
  outline: z.array(z.string()).optional().describe("With the first of several parts: the first heading in each"),
  markdown: z.string(),
});

export function pagePart(page: PageDocument, part: number, purpose: Purpose | undefined): z.input<typeof PAGE_PART> {
  const { url, usage, error, title, language } = page;
  if (purpose && usage?.[purpose] === false)
    throw new InputError(`The publisher of ${url} refuses its use as input to AI. Give the user the URL instead.`);
  if (error) throw new InputError(`The text of ${url} cannot be read: ${error}`);
  const parts = markdownParts(page.markdown, PART_CHARACTERS);
  const markdown = parts[part - 1];
  if (markdown === undefined) throw new InputError(`There is no part ${part}. Ask for 1 to ${parts.length}.`);
  const outline = parts
    .slice(0, OUTLINE_PARTS)
    .map((text, at) => `${at + 1}: ${clip(/^#{1,6} (.+)/m.exec(text)?.[1] ?? "(continued)", 80)}`);
  return {
    ...{ ...page, title: clip(title, TITLE_CHARACTERS), language: language && clip(language, 35) },
    ...{ part, parts: parts.length, outline: part === 1 && parts.length > 1 ? outline : undefined, markdown },
  };
}
