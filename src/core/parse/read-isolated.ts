import { sharedReader } from "../../content/documents/isolated.js";
import type { Want } from "../../content/documents/registry.js";
import { type DocumentSource, documentTypeOf } from "../../content/documents/registry.js";
import { decodeText } from "../../content/text/charset.js";
import type { Content } from "../../model/document.js";
import type { ReadBody } from "./read-body.js";

/** Reads a text, whose `charset` is given, or another type that `isFollowed`. */
export async function readIsolated(
  url: string,
  { bytes, media }: ReadBody,
  charset: string | undefined,
  want: Want,
): Promise<Content> {
  const mediaType = media.essence;
  const type = documentTypeOf(mediaType) as DocumentSource["type"];
  return sharedReader.read({ bytes, url, type, mediaType, text: charset && decodeText(bytes, charset) }, want);
}
