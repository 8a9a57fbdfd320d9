import { createReadStream } from "node:fs";
import { mkdtemp, opendir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { checkOptions } from "../../model/options.js";
import { writePieces } from "../../products/export/output.js";
import { type ZipEntry, zipped } from "../../products/export/wacz/zip.js";
import { type ExportKind, type ExportOptions, formatOf, SPREADSHEET } from "../export.js";
import type { Site } from "../site.js";

/** An export, or the findings of a check as CSV. */
export type DownloadKind = ExportKind | "findings";
export type DownloadOptions = Omit<ExportOptions, "out">;

export interface DownloadFile {
  name: string;
  /** It has no rows, though it may have a header. */
  isEmpty: boolean;
}

/** Takes a file piece by piece. There is at least one piece. */
export type Receiver = (file: DownloadFile, piece: Uint8Array) => Promise<void>;

/** So much is held back, since only an export's end tells whether it has rows. One without any is far smaller. */
const HELD_BYTES = 64 * 1024;

async function* filesIn(folder: string, prefix: string): AsyncIterable<ZipEntry> {
  for await (const entry of await opendir(folder)) {
    const [source, path] = [join(folder, entry.name), `${prefix}/${entry.name}`];
    if (entry.isDirectory()) yield* filesIn(source, path);
    // A hidden file serves only the next export to that folder.
    else if (!entry.name.startsWith(".")) yield { path, content: createReadStream(source) };
  }
}

async function send(
  name: string,
  receive: Receiver,
  write: (out: Writable) => Promise<{ rows: number } | undefined>,
): Promise<void> {
  const held: Buffer[] = [];
  let bytes = 0;
  const flush = (isEmpty: boolean): Promise<void> => receive({ name, isEmpty }, Buffer.concat(held.splice(0)));
  const out = new Writable({
    write(piece: Buffer, _, done) {
      held.push(Buffer.from(piece));
      bytes += piece.length;
      if (bytes < HELD_BYTES) done();
      else flush(false).then(() => done(), done);
    },
  });
  const [summary] = await Promise.all([write(out).finally(() => out.end()), finished(out)]);
  await flush(summary?.rows === 0);
}

/** Any export as one file. What is a folder goes through a temporary one, and comes as a ZIP file. */
export async function download(
  site: Site,
  kind: DownloadKind,
  options: DownloadOptions,
  receive: Receiver,
): Promise<void> {
  if (kind === "findings") {
    const { signal, spreadsheet } = checkOptions("The export of findings", { spreadsheet: SPREADSHEET }, options);
    const report = await site.check([], { external: false, signal });
    const write = (out: Writable): Promise<undefined> =>
      report.write("csv", out, { spreadsheet }).then(() => undefined);
    return send("findings.csv", receive, write).finally(() => report.close());
  }
  const { fileName, hasParts } = formatOf(kind);
  const name = fileName?.(options);
  if (name && !hasParts) return send(name, receive, (out) => site.export(kind, { ...options, out }));
  const folder = await mkdtemp(join(tmpdir(), "dragline-download-"));
  try {
    const path = join(folder, name ?? "");
    const summary = await site.export(kind, { ...options, out: path });
    const isOne = name && !summary.parts;
    const pieces = isOne ? createReadStream(path) : zipped(filesIn(folder, kind));
    await send(isOne ? name : `${kind}.zip`, receive, (out) => writePieces(out, pieces).then(() => summary));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
