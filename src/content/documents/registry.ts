// The types of document that dragline reads beside HTML. A new one is a reader's file, and an entry in `REGISTRY`.
import type { Content, DocumentType } from "../../model/document.js";
import { CONTAINED } from "./containers.js";

/** A fetched body that is not HTML, already freed of its Content-Encoding. */
export interface DocumentFile {
  bytes: Uint8Array;
  url: string;
  mediaType: string;
  /** The decoded body, for type "text". Without it the bytes are read as UTF-8. */
  text?: string;
}

export interface DocumentSource extends DocumentFile {
  type: Exclude<DocumentType, "html">;
}

/** With "links", only `title` and `references` are sure to be filled. */
export type Want = "links" | "content";

interface Entry {
  /** In lower case. `image/*` stands for a whole family. */
  mediaTypes: string[];
  /** A pattern for its first bytes. A file that has them gets the first media type, if its own label is vague or wrong. */
  signature?: string;
  /** Whether a crawl reads each file as it comes, to follow its links. */
  follow?: boolean;
  /** Its content is not words, whatever its metadata says. */
  isMedia?: boolean;
  /** Called on first use. `read` throws an Error with a short reason if the file is damaged or encrypted. */
  load(mediaType: string): Promise<{ read(file: DocumentFile, want: Want): Content | Promise<Content> }>;
}

const registry = <Type extends string>(entries: Record<Type, Entry>): Record<Type, Entry> => entries;

/** The file says which format it is, whatever its label. */
function contained(mediaTypes: Record<string, string>): Entry {
  return { mediaTypes: Object.values(mediaTypes), follow: true, load: () => import("./office/index.js") };
}

export const REGISTRY = registry({
  text: {
    mediaTypes: ["text/plain", "text/markdown", "text/x-markdown"],
    follow: true,
    load: () => import("./text.js"),
  },
  pdf: {
    mediaTypes: ["application/pdf", "application/x-pdf"],
    signature: "%PDF-",
    follow: true,
    load: () => import("./pdf.js"),
  },
  word: contained(CONTAINED.word),
  spreadsheet: contained(CONTAINED.spreadsheet),
  presentation: contained(CONTAINED.presentation),
  epub: contained(CONTAINED.epub),
  postscript: { mediaTypes: ["application/postscript"], signature: "%!PS", load: () => import("./postscript.js") },
  image: {
    mediaTypes: ["image/*"],
    isMedia: true,
    load: (type) => (/\bsvg\b/i.test(type) ? import("./svg.js") : import("./image.js")),
  },
  audio: { mediaTypes: ["audio/*", "application/ogg"], isMedia: true, load: () => import("./recording.js") },
  video: { mediaTypes: ["video/*"], isMedia: true, load: () => import("./recording.js") },
});

// The model lies below this folder, so it learns the names from here.
declare module "../../model/document.js" {
  interface DocumentTypes extends Record<keyof typeof REGISTRY, true> {}
}

export type { DocumentType };

/** The values of `type` in results, and of `type:` in a query. */
export const DOCUMENT_TYPES = ["html", ...Object.keys(REGISTRY)] as DocumentType[];

const TYPE_OF_ESSENCE = new Map([
  ["text/html", "html"],
  ["application/xhtml+xml", "html"],
  ...Object.entries(REGISTRY).flatMap(([type, { mediaTypes }]) => mediaTypes.map((each) => [each, type] as const)),
]) as Map<string, DocumentType>;

/** The kind of readable content that has this media type. Styles, scripts and data have none. */
export function documentTypeOf(essence: string): DocumentType | undefined {
  return TYPE_OF_ESSENCE.get(essence) ?? TYPE_OF_ESSENCE.get(essence.replace(/\/.*/, "/*"));
}

/** Whether a crawl follows the links in documents of this type. */
export function isFollowed(type: DocumentType | undefined): type is DocumentSource["type"] {
  return type !== undefined && type !== "html" && REGISTRY[type].follow === true;
}

export function isWritten(type: DocumentType | undefined): type is DocumentType {
  return type === "html" || (type !== undefined && !REGISTRY[type].isMedia);
}

/** Reads in the calling thread, with no bound on time or memory: give a stranger's file to an IsolatedReader instead. */
export async function readDocument(source: DocumentSource, want: Want): Promise<Content> {
  return (await REGISTRY[source.type].load(source.mediaType)).read(source, want);
}
