// What an index is to its users, whichever database keeps it.

import type { Usage } from "../../content/robots/usage.js";
import type { DocumentType, Metadata } from "../../model/document.js";
import type { WarcPosition } from "../../model/records.js";
import type { IndexReader } from "./reader.js";

/** All that is needed to read a page from the archive. While it stays the same, apart from where the record lies, the page is not read again. */
export interface Source {
  url: string;
  type: DocumentType;
  mediaType: string;
  charset?: string;
  title?: string;
  bytes: number;
  digest?: string;
  record: WarcPosition;
  noSnippet: boolean;
  /** It is indexed like any page, and left out when the index is read unless such pages are wanted. */
  noindex?: true;
  /** The targets of its links whose text must not count. */
  unendorsed: number[];
}

/** What one revision means to the index. */
export interface Standing {
  fingerprint: number;
  url: string;
  fetchedAt: number;
  /** Whether it is a node of the link graph. */
  ranked: boolean;
  /** The page that links to this one count for: where it redirects to, or what it is a copy of. */
  alias?: number;
  duplicate: boolean;
  /** Absent if no search or text export can hold it. */
  source?: Source;
  /** The fingerprints of all that it links to, embeds or redirects to. */
  targets?: number[];
}

/** A page that links to another. `cursor` only grows along a list of them. */
export interface Referrer {
  fingerprint: number;
  cursor: number;
}

export interface SourcedPage {
  fingerprint: number;
  source: Source;
}

/** A page's content, made ready to store on the thread that read it. The byte arrays are made by `pack`. */
export interface Extract {
  fingerprint: number;
  title: string;
  language?: string;
  usage: Usage;
  /** Why the body could not be read. */
  error?: string;
  /** As `searchable` gives them. */
  searchable: { title: string; headings: string; body: string };
  /** Its winnowed shingles. */
  shingles: number[];
  /** The blocks that may be boilerplate. */
  blocks: number[];
  anchors: Anchor[];
  text: Uint8Array;
  /** What of the text may be quoted, if that is not all of it. */
  quotable?: Uint8Array;
  details: Uint8Array;
}

export type Anchor = [target: number, text: string];

export interface Details {
  markdown: string;
  metadata: Metadata;
}

export interface IndexedDocument extends SourcedPage {
  title: string;
  language?: string;
  fetchedAt: number;
  rank?: number;
  /** From its headers alone. */
  usage: Usage;
  error?: string;
  /** For media, the alt texts and captions that refer to it. */
  captions: string[];
  // These three unpack what is stored, each time that they are called.
  text(): string;
  quotable(): string;
  details(): Details;
}

export interface IndexState {
  /** The last revision that was taken in. */
  watermark: number;
  /** Pages that wait to be read. */
  unread: number;
  /** Whether some page's inbound anchor text is out of date. */
  unlabelled: boolean;
  /** The size of the graph when it was last ranked, and the revisions taken in since. */
  ranked: number;
  revisedSinceRanking: number;
}

export interface Match {
  fingerprint: number;
  score: number;
}

export type { IndexReader };

/** An index as its one writer sees it. Each change is one transaction, and leaves a note of the work that remains. */
export interface IndexWriter extends IndexReader {
  /** Removes what is now left out, marks the rest as unread, and moves the watermark. */
  takeIn(standings: readonly Standing[], watermark: number): Promise<void>;
  /** The hosts whose HTML pages have changed by this share since their boilerplate was learned. */
  hostsToSurvey(share: number, limit: number): Promise<string[]>;
  boilerplate(host: string): Promise<number[]>;
  /** Also marks as unread the pages that hold a block whose standing this changes. */
  setBoilerplate(host: string, blocks: readonly number[]): Promise<void>;
  put(extracts: readonly Extract[]): Promise<void>;
  /** Brings the inbound anchor text of some pages up to date. Returns whether more remain. */
  relabel(): Promise<boolean>;
  /** Replaces all ranks. */
  setRanks(fingerprints: Float64Array, ranks: Float64Array): Promise<void>;
}

/** The right to write an index. One process at a time has it, and no longer than it lives. */
export interface IndexLock {
  /** The caller closes it, before the release. */
  writer(): Promise<IndexWriter>;
  /** Throws the index away, also one that is damaged or from a newer version. */
  remove(): Promise<void>;
  release(): Promise<void>;
}

/** Where a crawl's index is kept, and who may write it. */
export abstract class IndexHome {
  /** The path for what ranking cannot keep in memory. */
  abstract readonly scratch: string;
  /** If so, what `tryLock` lets one write is a copy that ends with the process. */
  readonly isReadOnly: boolean = false;
  abstract exists(): Promise<boolean>;
  /** Makes an empty index if there is none. The home closes the reader. */
  abstract reader(): Promise<IndexReader>;
  /** Undefined if another has it. */
  abstract tryLock(): Promise<IndexLock | undefined>;
  /** Turns damage into an error that says what to do. Other errors pass through. */
  abstract explain(error: unknown): unknown;
  abstract close(): Promise<void>;

  /** Ranks as they are. There are none without an index, and a damaged one does not get in the caller's way. */
  async ranksIfAny(fingerprints: readonly number[]): Promise<Map<number, number>> {
    if (!(await this.exists())) return new Map();
    return this.reader()
      .then((index) => index.ranks(fingerprints))
      .catch(() => new Map());
  }
}
