import type { DocumentType } from "../../model/document.js";

/** A fetched body that is not HTML, already freed of its Content-Encoding. */
export interface DocumentSource {
  bytes: Uint8Array;
  url: string;
  type: Exclude<DocumentType, "html">;
  mediaType: string;
  /** The decoded body, for type "text". Without it the bytes are read as UTF-8. */
  text?: string;
}

/** With "links", only `title` and `references` are sure to be filled. */
export type Want = "links" | "content";
