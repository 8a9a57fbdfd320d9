import { IsolatedReader } from "../../content/documents/isolated.js";
import { readText } from "../../content/documents/text.js";
import { decodeText } from "../../content/text/charset.js";
import type { Content } from "../../model/document.js";
import type { ReadBody } from "./read-body.js";

/** One for each thread. It holds nothing open while it is idle. */
const reader = new IsolatedReader();

/** The title and links of a text, whose `charset` is given, or else of a PDF. */
export async function documentLinks(
  url: string,
  { bytes, media }: ReadBody,
  charset: string | undefined,
): Promise<Content> {
  const mediaType = media.essence;
  if (charset) return readText({ text: decodeText(bytes, charset), url, mediaType }, "links");
  return reader.read({ bytes, url, type: "pdf", mediaType }, "links");
}
