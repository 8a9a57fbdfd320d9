import type { ByteSource } from "../../content/http/byte-source.js";
import { FetchError } from "../../model/fetcher.js";

const LONGEST_LINE = 16 * 1024;
const CHUNK_SIZE = /^[ \t]*0*([\da-f]{1,12})[ \t\r]*(?:;|$)/i;

function badChunk(): FetchError {
  return new FetchError("bad-response", "the answer is not valid HTTP: a chunk of its body has no size");
}

/** The next line without its LF, or undefined if the source ends first. */
async function readLine(source: ByteSource): Promise<string | undefined> {
  let line = "";
  for (let bytes = await source.read(); bytes; bytes = await source.read()) {
    const end = bytes.indexOf(0x0a);
    line += bytes.toString("latin1", 0, end < 0 ? undefined : end);
    if (line.length > LONGEST_LINE) throw badChunk();
    if (end < 0) continue;
    source.unread(bytes.subarray(end + 1));
    return line;
  }
  return undefined;
}

/**
 * Frames a chunked body afresh, from what browsers take: padded sizes, bare line feeds, any trailer or none.
 * A body that is cut short stays so, for the HTTP client to notice.
 */
export async function* withRepairedChunks(source: ByteSource): AsyncIterable<Buffer> {
  for (let line = await readLine(source); line !== undefined; line = await readLine(source)) {
    if (line === "" || line === "\r") continue;
    let left = Number.parseInt(CHUNK_SIZE.exec(line)?.[1] ?? "", 16);
    if (Number.isNaN(left)) throw badChunk();
    if (left === 0) return yield Buffer.from("0\r\n\r\n");
    while (left > 0) {
      const bytes = await source.read();
      if (!bytes) return;
      const piece = bytes.subarray(0, left);
      source.unread(bytes.subarray(piece.length));
      left -= piece.length;
      yield Buffer.concat([Buffer.from(`${piece.length.toString(16)}\r\n`), piece, Buffer.from("\r\n")]);
    }
  }
}
