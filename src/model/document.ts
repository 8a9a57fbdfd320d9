/** The kinds of content that dragline can read. The registry in content/documents adds the others. */
export interface DocumentTypes {
  html: true;
}
export type DocumentType = keyof DocumentTypes;

/** What a document says about itself. Dates are ISO 8601. Each type adds its own fields, such as `width` or `pages`. */
export interface Metadata {
  description?: string;
  author?: string;
  published?: string;
  modified?: string;
  openGraph?: Record<string, string>;
  jsonLd?: unknown[];
  [field: string]: unknown;
}

/** A link or an embedded file, with the words that describe its target: anchor text, alt text, a caption. */
export interface Reference {
  /** Absolute, http or https, without a fragment. */
  url: string;
  text: string;
}

export const PAGE_KINDS = ["article", "documentation", "product", "listing", "thread", "other"] as const;
/** What sort of page it is, as its markup and text suggest. */
export type PageKind = (typeof PAGE_KINDS)[number];

export const RECORD_TYPES = ["item", "product", "article", "event", "job", "recipe"] as const;
export type RecordType = (typeof RECORD_TYPES)[number];

/** An item of a list, or the one thing that a page is about. */
export interface DataRecord {
  /** Of the page that has it. */
  url: string;
  type: RecordType;
  fields: Record<string, string>;
}

/** The readable content of a fetched body, of any type. */
export interface Content {
  title: string;
  /** The main content as plain text, a block to a line. */
  text: string;
  /** The main content as Markdown, with absolute links. */
  markdown: string;
  headings: string[];
  /** A BCP 47 tag, such as `en` or `pt-BR`. */
  language?: string;
  /** Of an HTML page. Any other document counts as `other`. */
  kind?: PageKind;
  metadata: Metadata;
  references: Reference[];
  /** Set when a limit kept part of it from being read. */
  note?: string;
  /** Why a document that could be opened has no text. */
  error?: string;
}
