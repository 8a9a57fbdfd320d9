import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import yazl from "yazl";

export interface ZipEntry {
  path: string;
  content: AsyncIterable<Buffer>;
}

/**
 * The bytes of a ZIP file, in ZIP64 where its size needs that. An entry is asked for only when the one before it has
 * been read. Files that end in `.gz` are stored as they are, so that a reader can seek in them.
 */
export async function* zipped(entries: AsyncIterable<ZipEntry>): AsyncIterable<Buffer> {
  const zip = new yazl.ZipFile();
  const output = zip.outputStream as Readable;
  let current: Readable | undefined;
  async function feed(): Promise<void> {
    for await (const { path, content } of entries) {
      if (output.destroyed) return;
      current = Readable.from(content, { objectMode: false });
      zip.addReadStream(current, path, { compress: !path.endsWith(".gz") });
      await finished(current);
    }
    zip.end();
  }
  zip.on("error", (error) => output.destroy(error));
  const fed = feed().catch((error) => output.destroy(error));
  try {
    yield* output;
  } finally {
    current?.destroy();
    await fed;
  }
}
