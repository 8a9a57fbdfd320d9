// What an index is to its users, whichever database keeps it.

import type { Usage } from "../../content/robots/usage.js";
import type { DocumentType, Metadata, PageKind } from "../../model/document.js";
import { OutageError } from "../../model/errors.js";
import type { WarcPosition } from "../../model/records.js";
import type { IndexReader } from "./reader.js";

/** What an index can hold. Each is made when a command first needs it. The bits up to `Shingles` are stored. */
export const Part = {
  /** A page's title, text and metadata. The next four each need it. */
  Text: 1,
  Markdown: 2,
  /** The texts of its links, and the labels that they give their targets. */
  Anchors: 4,
  /** Its row of the full-text index. */
  Words: 8,
  Shingles: 16,
  Ranks: 32,
  /** What each page links to. */
  Links: 64,
  /** Stands for `Anchors` in a crawl that has media, which are described by the links to them. */
  Captions: 128,
} as const;

export const PAGE_PARTS = [Part.Text, Part.Markdown, Part.Anchors, Part.Words, Part.Shingles];
/** These take a page's markup, and the others only its stored text. */
export const FROM_MARKUP = Part.Text | Part.Markdown | Part.Anchors;

const FOR_SEARCH = Part.Text | Part.Anchors | Part.Words | Part.Ranks;
const FOR_MARKDOWN = Part.Text | Part.Markdown | Part.Captions;
const FOR_BROWSING = FOR_SEARCH | Part.Markdown | Part.Links;

/** The parts for each use of an index. */
export const NEEDS = {
  search: FOR_SEARCH,
  copies: Part.Text | Part.Shingles,
  markdown: FOR_MARKDOWN,
  documents: FOR_MARKDOWN | Part.Ranks,
  browsing: FOR_BROWSING,
  all: FOR_BROWSING | Part.Shingles,
};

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
}

export interface LinkingPage {
  fingerprint: number;
  /** The fingerprints of all that it links to, embeds or redirects to. */
  targets: number[];
}

/** A page that links to another. `cursor` only grows along a list of them. */
export interface Referrer {
  fingerprint: number;
  cursor: number;
}

/** A page of the link graph, or with `alias` a name for another. */
export interface GraphNode {
  id: number;
  fingerprint: number;
  alias: number | null;
}

export type Rank = [id: number, rank: number];

export interface SourcedPage {
  fingerprint: number;
  source: Source;
}

export interface PendingPage extends SourcedPage {
  /** The parts that it lacks. With `Text`, those that it has are out of date. */
  lacks: number;
}

/** The part `Text`. Its byte arrays are made by `pack`. */
export interface PageText {
  title: string;
  language?: string;
  kind: PageKind;
  usage: Usage;
  /** Why the body could not be read. */
  error?: string;
  /** The blocks that may be boilerplate. */
  blocks: number[];
  text: Uint8Array;
  /** What of the text may be quoted, if that is not all of it. */
  quotable?: Uint8Array;
  details: Uint8Array;
}

/** What filters ask of a page's content. */
export type Traits = Pick<PageText, "language" | "kind">;

/** What the parts `Words` and `Shingles` are made from. */
export type StoredText = Pick<PageText, "title" | "language" | "kind" | "text" | "details">;

/** Some parts of a page, made ready to store on the thread that read it. */
export interface Extract {
  fingerprint: number;
  /** It replaces all that the page had. Without it, the others are added to that. */
  document?: PageText;
  markdown?: Uint8Array;
  /** From `packAnchors`. */
  anchors?: Uint8Array;
  /** As `searchable` gives them. */
  words?: { title: string; headings: string; body: string } & Traits;
  /** Winnowed. */
  shingles?: number[];
  /** The characters that `words` and `shingles` cover, if the text has more. */
  searchedLength?: number;
}

export type Anchor = [target: number, text: string];

export interface Details {
  metadata: Metadata;
  headings: string[];
  /** The name that its server offers for saving it. */
  offeredName?: string;
  /** Which limit kept part of it from being read. */
  note?: string;
}

export interface IndexedDocument extends SourcedPage {
  title: string;
  language?: string;
  kind: PageKind;
  fetchedAt: number;
  rank?: number;
  /** From its headers alone. */
  usage: Usage;
  error?: string;
  /** For media, the alt texts and captions that refer to it. */
  captions: string[];
  // These unpack what is stored, each time that they are called.
  text(): string;
  quotable(): string;
  details(): Details;
  /** Absent while the page lacks that part. */
  markdown?(): string;
}

export interface IndexState {
  /** The last revision that was taken in. */
  watermark: number;
  /** The last revision whose links were. */
  linked: number;
  /** The parts that were asked about, with `Anchors` for `Captions` where it stands for that. */
  parts: number;
  /** Pages that lack any of those. */
  pending: number;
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

export interface IndexProgress {
  step: "listing" | "reading" | "linking" | "ranking" | "done";
  /** Pages of this step. Both are 0 in the later steps. */
  done: number;
  total: number;
}

/** A piece of a step that any process can do. It only names what is to be done: the index says whether it still is. */
export type Job = { progress: IndexProgress } & (
  | { task: "survey"; hosts: string[] }
  | { task: "read"; fingerprints: number[]; needs: number; kept: number }
  | { task: "label"; ids: number[] }
);

/** What a job has found in the pages that it read. */
export interface Outcome {
  pages: number;
  /** Those whose text was read, and those that could not be. */
  read: number;
  unreadable: number;
  warnings: string[];
  lost: [url: string, damage: string][];
}

export function emptyOutcome(): Outcome {
  return { pages: 0, read: 0, unreadable: 0, warnings: [], lost: [] };
}

/** A job that the holder of the lock has dealt out to others. */
export interface DealtJob {
  job: Job;
  /** It writes nothing once the job's step is over. */
  index: IndexWriter;
  /** Without an outcome, the job goes back to who dealt it. */
  report(outcome: Outcome | undefined): Promise<void>;
}

export type { IndexReader };

/** An index as its writer sees it. Each change is one transaction, and leaves a note of the work that remains. */
export interface IndexWriter extends IndexReader {
  /** Removes what is now left out, marks the rest as unread, and moves the watermark. */
  takeIn(standings: readonly Standing[], watermark: number): Promise<void>;
  /** Of pages that were taken in. */
  setLinks(pages: readonly LinkingPage[], revision: number): Promise<void>;
  /** Adds to the parts that every reading of a page makes, and returns them all. */
  keep(parts: number): Promise<number>;
  /** The hosts whose HTML pages have changed by this share since their boilerplate was learned. */
  hostsToSurvey(share: number, limit: number): Promise<string[]>;
  /** The blocks of those of these pages whose text is up to date. */
  blocksOf(fingerprints: readonly number[]): Promise<Map<number, number[]>>;
  /** By host. Also marks as unread the pages that hold a block whose standing this changes. */
  setBoilerplate(hosts: ReadonlyMap<string, number[]>): Promise<void>;
  /** Returns those that it has stored. It leaves out what another process has done meanwhile. */
  put<Each extends Extract>(extracts: readonly Each[]): Promise<readonly Each[]>;
  /** Adds up some of the changes to anchor texts, which comes before `unlabelled`. Returns whether there were any. */
  countAnchors(): Promise<boolean>;
  /** Brings the inbound anchor text of these pages up to date. */
  relabel(ids: readonly number[]): Promise<void>;
  /** Replaces all ranks. */
  setRanks(ranks: Iterable<Rank>): Promise<void>;
  /**
   * Where other processes can help: deals out the jobs of one step, gives those that are left to this process, and
   * ends when all others are done. `hear` is called often, with what those have reported.
   */
  share?(jobs: AsyncIterable<Job>, hear: (outcomes: Outcome[]) => Promise<void>): AsyncIterable<Job>;
}

/** A writer's step is over, or another process has taken the lock. */
export class TurnOverError extends OutageError {
  constructor() {
    super("Another dragline has taken over the indexing. What was done is kept: give the command again.");
  }
}

/** The right to write an index, and to deal out jobs. One process at a time has it, and no longer than it lives. */
export interface IndexLock {
  /** The caller closes it, before the release. */
  writer(): Promise<IndexWriter>;
  /** Throws the index away, also one that is damaged or from a newer version. */
  remove(): Promise<void>;
  release(): Promise<void>;
}

/** Where a crawl's index is kept, and who may write it. */
export abstract class IndexHome {
  /** A folder for what ranking cannot keep in memory. */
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

  /** Undefined if none is waiting. */
  async takeJob(): Promise<DealtJob | undefined> {
    return undefined;
  }

  /** Ranks as they are. There are none without an index, and a damaged one does not get in the caller's way. */
  async ranksIfAny(fingerprints: readonly number[]): Promise<Map<number, number>> {
    if (!(await this.exists())) return new Map();
    return this.reader()
      .then((index) => index.ranks(fingerprints))
      .catch(() => new Map());
  }
}
