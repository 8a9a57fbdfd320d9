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

/** Takes a file piece by piece. An empty file comes as one empty piece. */
export type Receiver = (name: string, piece: Uint8Array) => Promise<void>;

async function* filesIn(folder: string, prefix: string): AsyncIterable<ZipEntry> {
  for await (const entry of await opendir(folder)) {
    const [source, path] = [join(folder, entry.name), `${prefix}/${entry.name}`];
    if (entry.isDirectory()) yield* filesIn(source, path);
    else yield { path, content: createReadStream(source) };
  }
}

async function send(name: string, receive: Receiver, write: (out: Writable) => Promise<unknown>): Promise<void> {
  const out = new Writable({ write: (piece, _, done) => receive(name, piece).then(() => done(), done) });
  await Promise.all([write(out).then(() => out.end(Buffer.alloc(0))), finished(out)]);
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
    return send("findings.csv", receive, (out) => report.write("csv", out, { spreadsheet })).finally(() =>
      report.close(),
    );
  }
  const { fileName, hasParts } = formatOf(kind);
  const name = fileName?.(options);
  if (name && !hasParts) return send(name, receive, (out) => site.export(kind, { ...options, out }));
  const folder = await mkdtemp(join(tmpdir(), "dragline-download-"));
  try {
    const path = join(folder, name ?? "");
    const { parts } = await site.export(kind, { ...options, out: path });
    if (name && !parts) await send(name, receive, (out) => writePieces(out, createReadStream(path)));
    else await send(`${kind}.zip`, receive, (out) => writePieces(out, zipped(filesIn(folder, kind))));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
