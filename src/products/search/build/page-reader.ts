import { setImmediate as nextTurn } from "node:timers/promises";
import { IsolatedReader, ReaderStartError } from "../../../content/documents/isolated.js";
import { oneLine, truncate } from "../../../content/extract/characters.js";
import { guessLanguage } from "../../../content/extract/language.js";
import {
  type ExtractedPage,
  extractPage,
  pageBlocks,
  pageFields,
  pageReferences,
  type Selected,
} from "../../../content/extract/page.js";
import { ByteSource } from "../../../content/http/byte-source.js";
import { codingsOf, decode, decodeQuickly } from "../../../content/http/content-encoding.js";
import { offeredFileName } from "../../../content/http/headers.js";
import type { FoundRecords, RecordQuery } from "../../../content/records/records.js";
import { mergeUsage, parseUsage, type Usage } from "../../../content/robots/usage.js";
import { toUtf8 } from "../../../content/text/charset.js";
import type { Content, Reference } from "../../../model/document.js";
import { DraglineError, errorMessage } from "../../../model/errors.js";
import { fingerprintOf } from "../../../model/hash.js";
import { LIMITS } from "../../../model/limits.js";
import { Semaphore } from "../../../model/semaphore.js";
import { fileNameOf, urlKey } from "../../../url/key.js";
import { damageBehind } from "../../../warc/damage.js";
import { type ArchivedResponse, readResponses } from "../../../warc/reader.js";
import { pack, packAnchors, unpack } from "../rows.js";
import {
  type Anchor,
  type Details,
  type Extract,
  FROM_MARKUP,
  Part,
  type Source,
  type SourcedPage,
  type StoredText,
} from "../search-index.js";
import { hashWords, shinglesOf, winnow } from "../shingles.js";
import { hasEnding, literalToken, searchable, spaced } from "../words.js";

/** What kept a page from being read whole. */
interface Shortfall {
  error?: string;
  /** Why its body is not in the archive, or cannot be decoded. */
  damage?: string;
  /** The result holds for now only: a file may be restored, and a process may start the next time. */
  isPassing?: boolean;
  /** Which limit it has passed. */
  note?: string;
}

/** What may be read from a page: each task's argument and its result. */
interface Tasks {
  extract: { given: { parts: number; boilerplate: number[]; stored?: StoredText }; result: Extract & Shortfall };
  blocks: { given: object; result: number[] };
  fields: { given: { select: Record<string, string> }; result: Selected & Shortfall };
  records: { given: RecordQuery; result: FoundRecords & Shortfall };
}
export type Task = keyof Tasks;
export type TaskInput<T extends Task> = SourcedPage & Tasks[T]["given"];
export type TaskResult<T extends Task> = Tasks[T]["result"];

export interface ReadJob<T extends Task = Task> {
  task: T;
  pages: TaskInput<T>[];
  /** In shared memory, if the job is offered to two threads. The first to set it does the work. */
  taken?: Int32Array;
}

type ReadContent = Content & Partial<ExtractedPage> & Pick<Details, "offeredName">;

/** Of a file that is neither HTML nor text. */
const MAX_FILE_BYTES = 64 * 2 ** 20;
/** Text takes many times its size as tokens. Exports have all of it. */
const SEARCHED_LENGTH = 2_000_000;
const MAX_ANCHORS = 2000;
const ANCHOR_LENGTH = 200;
const NOTHING: Content = { title: "", text: "", markdown: "", headings: [], metadata: {}, references: [] };

function anchorsOf(references: Reference[], { fingerprint, source }: SourcedPage): Anchor[] {
  const ignored = new Set([fingerprint, ...source.unendorsed]);
  const anchors: Anchor[] = [];
  for (const { url, text } of references) {
    const target = fingerprintOf(urlKey(url));
    if (ignored.has(target) || !/[\p{L}\p{N}]/u.test(text)) continue;
    if (anchors.push([target, truncate(text, ANCHOR_LENGTH).toWellFormed()]) === MAX_ANCHORS) break;
  }
  return anchors;
}

type Searched = Omit<StoredText, "text" | "details"> & Details & { text: string };

/** A name that many pages of a site share. */
const SHARED_NAME = /\/(?:index|default)\.\w+$|\?/;
/** Where the words of `redBoat2024` meet. */
const JOINT = /(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Za-z]{3})(?=\d{2})/g;

/** A file is found by its name, and by the words of that. Those of a page's name are its title over again. */
function nameTokens({ url, type }: Source, offeredName: string | undefined): string[] {
  const names = [fileNameOf(url), offeredName ?? ""].filter(hasEnding);
  if (type === "html") return SHARED_NAME.test(url) ? [] : names.map(literalToken);
  const parted = names.map((name) => name.replace(JOINT, " "));
  return [...names.map(literalToken), ...[...new Set([...names, ...parted])].map(spaced)];
}

function fromText(
  { parts, source }: Pick<TaskInput<"extract">, "parts" | "source">,
  { title, language, kind, text, headings, metadata, offeredName }: Searched,
): Pick<Extract, "words" | "shingles" | "searchedLength"> {
  const searched = truncate(text, SEARCHED_LENGTH);
  const shingles = parts & Part.Shingles ? winnow(shinglesOf(hashWords(searched))) : undefined;
  const isCut = parts & (Part.Words | Part.Shingles) && searched.length < text.length;
  const searchedLength = isCut ? SEARCHED_LENGTH : undefined;
  if (!(parts & Part.Words)) return { shingles, searchedLength };
  const description = metadata.description && !searched.includes(metadata.description) ? metadata.description : "";
  const words = {
    title: [searchable(title, language), ...nameTokens(source, offeredName)].join(" "),
    headings: searchable(truncate(headings.join("\n"), SEARCHED_LENGTH), language),
    body: searchable(`${description}\n${searched}`, language),
    language,
    kind,
  };
  return { words, shingles, searchedLength };
}

function fromStored(page: TaskInput<"extract">): Extract {
  const { fingerprint, stored } = page;
  if (!stored) return { fingerprint };
  return {
    fingerprint,
    ...fromText(page, { ...stored, ...unpack<Details>(stored.details), text: unpack(stored.text) }),
  };
}

function toExtract(page: TaskInput<"extract">, content: ReadContent, usage: Usage): TaskResult<"extract"> {
  const { error } = content;
  // Only HTML is cheaper to read for some parts than for all.
  const parts =
    page.source.type === "html" && error === undefined
      ? page.parts
      : page.parts | (page.parts & Part.Text && FROM_MARKUP);
  const markdown = parts & Part.Markdown ? pack(content.markdown) : undefined;
  const anchors =
    parts & Part.Anchors ? packAnchors(page.source.noindex ? [] : anchorsOf(content.references, page)) : undefined;
  if (!(parts & Part.Text)) return { ...fromStored(page), markdown, anchors };
  const { text, headings, metadata, snippetText, offeredName, note, kind = "other", blocks = [] } = content;
  const title = oneLine(content.title || page.source.title);
  const language = content.language ?? guessLanguage(text);
  const quotable = snippetText === undefined ? undefined : pack(snippetText);
  const details = pack({ metadata, headings, offeredName, note } satisfies Details);
  const document = { title, language, kind, usage, error, blocks, text: pack(text), quotable, details };
  const derived = fromText({ ...page, parts }, { title, language, kind, text, headings, metadata, offeredName });
  return { fingerprint: page.fingerprint, document, markdown, anchors, ...derived, note, error };
}

/** The result for a page that cannot be read. It is still found by its title and by the links to it. */
export function unreadable<T extends Task>(
  task: T,
  page: TaskInput<T>,
  cause: unknown,
  usage = {},
  shortfall: Shortfall = {},
): TaskResult<T> {
  const error = errorMessage(cause);
  const results: { [Each in Task]: (input: TaskInput<Each>) => TaskResult<Each> } = {
    blocks: () => [],
    fields: () => ({ fields: {}, ...shortfall }),
    records: () => ({ type: "item", items: [], error, ...shortfall }),
    extract(input) {
      const mayComplete = shortfall.isPassing && !(input.parts & Part.Text);
      return {
        ...(mayComplete ? fromStored(input) : toExtract(input, { ...NOTHING, error }, usage)),
        error,
        ...shortfall,
      };
    },
  };
  return results[task](page);
}

function needsBody(page: TaskInput<Task>): boolean {
  return !("parts" in page) || (page.parts & FROM_MARKUP) !== 0;
}

/** Reads archived pages, one page at a time, so that it holds only one decoded body. */
export class PageReader {
  readonly #archive: string;
  readonly #documents = new IsolatedReader();
  readonly #jobs = new Semaphore(1);

  constructor(archive: string) {
    this.#archive = archive;
  }

  /**
   * Undefined if another thread has taken the job. Rejects if the storage fails, and never for a damaged record or for
   * what a page holds.
   */
  read<T extends Task>({ task, pages, taken }: ReadJob<T>): Promise<TaskResult<T>[] | undefined> {
    return this.#jobs.take(async () => {
      // Results that wait to be written come first.
      await nextTurn();
      if (taken && Atomics.exchange(taken, 0, 1)) return undefined;
      const respond = readResponses(
        this.#archive,
        pages.filter(needsBody).map(({ source }) => source.record),
      );
      const all: TaskResult<T>[] = [];
      for (const page of pages) {
        if (needsBody(page)) all.push(await this.#readOne(task, page, respond(page.source.record)));
        else all.push(fromStored(page as TaskInput<"extract">));
      }
      return all;
    });
  }

  close(): Promise<void> {
    return this.#documents.close();
  }

  async #readOne<T extends Task>(
    task: T,
    page: TaskInput<T>,
    reading: Promise<ArchivedResponse>,
  ): Promise<TaskResult<T>> {
    const { source } = page;
    let usage: Usage = {};
    try {
      const response = await reading;
      const stated = ["content-signal", "content-usage"].flatMap((name) => response.headers.get(name) ?? []);
      usage = mergeUsage(...stated.map(parseUsage));
      const offeredName = offeredFileName(response.headers.get("content-disposition")?.at(-1));
      return await withBody(response, source, (bytes) => {
        const text = (): Buffer => toUtf8(bytes, source.charset ?? "utf-8");
        const noted = <Read extends Shortfall>(read: Read): Read =>
          bytes.length < limitOf(source)
            ? read
            : { ...read, note: read.note ?? `cut short after ${bytes.length / 2 ** 20} MiB` };
        const tasks: { [Each in Task]: (input: TaskInput<Each>) => Promise<TaskResult<Each>> } = {
          blocks: async () => pageBlocks(text()),
          fields: async ({ select }) => noted(pageFields(text(), source.url, select)),
          async records(query) {
            const html = Buffer.from(text());
            const { readRecords } = await import("../../../content/records/records.js");
            return noted(readRecords(html, source.url, query));
          },
          extract: async (input) =>
            toExtract(input, noted({ ...(await this.#content(input, bytes, text)), offeredName }), usage),
        };
        return tasks[task](page);
      });
    } catch (error) {
      const damage = await damageBehind(error, this.#archive, source.record);
      if (damage) return unreadable(task, page, damage, usage, { damage, isPassing: true });
      if (error instanceof DraglineError) throw error;
      const isPassing = error instanceof ReaderStartError;
      // Without its end, a sound file seems damaged.
      const isCut = !isPassing && needsIsolation(source) && source.bytes > MAX_FILE_BYTES;
      return unreadable(task, page, isCut ? `it is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB` : error, usage, {
        isPassing,
      });
    }
  }

  async #content(
    { source, parts, boilerplate }: TaskInput<"extract">,
    bytes: Buffer,
    text: () => Buffer,
  ): Promise<ReadContent> {
    const { url, type, mediaType } = source;
    if (type === "html") {
      if ((parts & FROM_MARKUP) === Part.Anchors) return { ...NOTHING, references: pageReferences(text(), url) };
      const repeated = new Set(boilerplate);
      return extractPage(text(), {
        url,
        markdown: (parts & Part.Markdown) !== 0,
        references: (parts & Part.Anchors) !== 0,
        boilerplate: (block) => repeated.has(block),
      });
    }
    const decoded = type === "text" ? text().toString() : undefined;
    return this.#documents.read({ bytes, url, type, mediaType, text: decoded }, "content");
  }
}

export function needsIsolation({ type }: Source): boolean {
  return type !== "html" && type !== "text";
}

function limitOf(source: Source): number {
  return needsIsolation(source) ? MAX_FILE_BYTES : LIMITS.parsedBytes;
}

/** The bytes of HTML are only lent: `use` must be done with them before it first waits. */
async function withBody<Result>(
  { headers, body }: ArchivedResponse,
  source: Source,
  use: (bytes: Buffer) => Promise<Result>,
): Promise<Result> {
  const limit = limitOf(source);
  const codings = codingsOf(headers);
  if (source.bytes >= limit) return use(await (await decode(body, codings)).collect(limit));
  const encoded = await new ByteSource(body).collect(limit);
  const quickly = decodeQuickly(encoded, codings, limit, source.type === "html");
  return use(quickly ?? (await (await decode([encoded], codings)).collect(limit)));
}
