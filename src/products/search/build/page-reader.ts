import { IsolatedReader, ReaderStartError } from "../../../content/documents/isolated.js";
import { oneLine, truncate } from "../../../content/extract/characters.js";
import { guessLanguage } from "../../../content/extract/language.js";
import {
  type ExtractedPage,
  extractPage,
  pageBlocks,
  pageFields,
  type Selected,
} from "../../../content/extract/page.js";
import { ByteSource } from "../../../content/http/byte-source.js";
import { codingsOf, decode, decodeQuickly } from "../../../content/http/content-encoding.js";
import { mergeUsage, parseUsage, type Usage } from "../../../content/robots/usage.js";
import { decodeText } from "../../../content/text/charset.js";
import type { Content, Reference } from "../../../model/document.js";
import { DraglineError, errorMessage } from "../../../model/errors.js";
import { fingerprintOf } from "../../../model/hash.js";
import { LIMITS } from "../../../model/limits.js";
import { Semaphore } from "../../../model/semaphore.js";
import { urlKey } from "../../../url/key.js";
import { damageBehind } from "../../../warc/damage.js";
import { type ArchivedResponse, readResponse } from "../../../warc/reader.js";
import { pack } from "../rows.js";
import type { Anchor, Extract, Source, SourcedPage } from "../search-index.js";
import { hashWords, shinglesOf, winnow } from "../shingles.js";
import { searchable } from "../words.js";

/** What kept a page from being read whole. */
interface Shortfall {
  /** Why its body is not in the archive, or cannot be decoded. */
  damage?: string;
  /** The result holds for now only: a file may be restored, and a process may start the next time. */
  isPassing?: boolean;
  /** Which limit it has passed. */
  note?: string;
}

/** What may be read from a page: each task's argument and its result. */
interface Tasks {
  extract: { given: { boilerplate: number[] }; result: Extract & Shortfall };
  blocks: { given: object; result: number[] };
  fields: { given: { select: Record<string, string> }; result: Selected & Shortfall };
}
export type Task = keyof Tasks;
export type TaskInput<T extends Task> = SourcedPage & Tasks[T]["given"];
export type TaskResult<T extends Task> = Tasks[T]["result"];

export interface ReadJob<T extends Task = Task> {
  task: T;
  pages: TaskInput<T>[];
}

type ReadContent = Content & Partial<ExtractedPage>;

/** Of a PDF, PostScript or media file. */
const MAX_FILE_BYTES = 64 * 2 ** 20;
const SEARCHED_LENGTH = 2_000_000;
const MAX_ANCHORS = 2000;
const ANCHOR_LENGTH = 200;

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

function toExtract(page: SourcedPage, content: ReadContent, usage: Usage): TaskResult<"extract"> {
  const { text, markdown, metadata, snippetText, note } = content;
  const title = oneLine(content.title || page.source.title);
  const searched = truncate(text, SEARCHED_LENGTH);
  const description = metadata.description && !searched.includes(metadata.description) ? metadata.description : "";
  return {
    fingerprint: page.fingerprint,
    title,
    language: content.language ?? guessLanguage(text),
    usage,
    searchable: {
      title: searchable(title),
      headings: searchable(truncate(content.headings.join("\n"), SEARCHED_LENGTH)),
      body: searchable(`${description}\n${searched}`),
    },
    shingles: winnow(shinglesOf(hashWords(searched))),
    blocks: content.blocks ?? [],
    anchors: page.source.noindex ? [] : anchorsOf(content.references, page),
    text: pack(text),
    quotable: snippetText === undefined ? undefined : pack(snippetText),
    details: pack({ markdown, metadata, note }),
    note,
  };
}

/** The result for a page that cannot be read. It is still found by its title and by the links to it. */
export function unreadable<T extends Task>(
  task: T,
  page: TaskInput<T>,
  error: unknown,
  usage = {},
  shortfall: Shortfall = {},
): TaskResult<T> {
  const nothing = { title: "", text: "", markdown: "", headings: [], metadata: {}, references: [] };
  const extract = { ...toExtract(page, nothing, usage), error: errorMessage(error), ...shortfall };
  const results: { [Each in Task]: TaskResult<Each> } = { extract, blocks: [], fields: { fields: {}, ...shortfall } };
  return results[task];
}

/** Reads archived pages, one page at a time, so that it holds only one body. */
export class PageReader {
  readonly #archive: string;
  readonly #documents = new IsolatedReader();
  readonly #jobs = new Semaphore(1);

  constructor(archive: string) {
    this.#archive = archive;
  }

  /** Rejects if the storage fails, and never for a damaged record or for what a page holds. */
  read<T extends Task>({ task, pages }: ReadJob<T>): Promise<TaskResult<T>[]> {
    return this.#jobs.take(async () => {
      const all: TaskResult<T>[] = [];
      // The next record comes from the disk while this one is worked on.
      let next = pages[0] && readResponse(this.#archive, pages[0].source.record);
      for (const [at, page] of pages.entries()) {
        const response = next!;
        await response.catch(() => {});
        next = pages[at + 1] && readResponse(this.#archive, pages[at + 1]!.source.record);
        next?.catch(() => {});
        all.push(await this.#readOne(task, page, response));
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
      const bytes = await bodyOf(response, source);
      const text = (): string => decodeText(bytes, source.charset ?? "utf-8");
      const noted = <Read extends Shortfall>(read: Read): Read =>
        bytes.length < limitOf(source)
          ? read
          : { ...read, note: read.note ?? `cut short after ${bytes.length / 2 ** 20} MiB` };
      const tasks: { [Each in Task]: (input: TaskInput<Each>) => Promise<TaskResult<Each>> } = {
        blocks: async () => pageBlocks(text()),
        fields: async ({ select }) => noted(pageFields(text(), source.url, select)),
        extract: async ({ boilerplate }) =>
          toExtract(page, noted(await this.#content(source, bytes, text, boilerplate)), usage),
      };
      return await tasks[task](page);
    } catch (error) {
      const damage = await damageBehind(error, this.#archive, source.record);
      if (damage) return unreadable(task, page, damage, usage, { damage, isPassing: true });
      if (error instanceof DraglineError) throw error;
      return unreadable(task, page, error, usage, { isPassing: error instanceof ReaderStartError });
    }
  }

  async #content(source: Source, bytes: Buffer, text: () => string, boilerplate: number[]): Promise<ReadContent> {
    const { url, type, mediaType } = source;
    if (type === "html") {
      const repeated = new Set(boilerplate);
      return extractPage(text(), { url, boilerplate: (block) => repeated.has(block) });
    }
    return this.#documents.read({ bytes, url, type, mediaType, text: type === "text" ? text() : undefined }, "content");
  }
}

export function needsIsolation({ type }: Source): boolean {
  return type !== "html" && type !== "text";
}

function limitOf(source: Source): number {
  return needsIsolation(source) ? MAX_FILE_BYTES : LIMITS.parsedBytes;
}

async function bodyOf({ headers, body }: ArchivedResponse, source: Source): Promise<Buffer> {
  const limit = limitOf(source);
  const codings = codingsOf(headers);
  if (source.bytes >= limit) return (await decode(body, codings)).collect(limit);
  const encoded = await new ByteSource(body).collect(limit);
  return decodeQuickly(encoded, codings, limit) ?? (await decode([encoded], codings)).collect(limit);
}
