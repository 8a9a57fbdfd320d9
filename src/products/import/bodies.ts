import { link } from "node:fs/promises";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { isGzip } from "../../content/http/byte-source.js";
import { digestOf } from "../../core/parse/read-body.js";
import type { Body, SpooledBody } from "../../model/fetcher.js";
import type { BodySpace } from "../../net/bodies.js";
import type { Scratch } from "../../store/sqlite/scratch.js";

/** The bodies of an import's captures, by digest. */
export class Bodies {
  readonly #scratch: Scratch;
  readonly #space: BodySpace;

  constructor(scratch: Scratch, space: BodySpace) {
    this.#scratch = scratch;
    this.#space = space;
    scratch.exec("CREATE TABLE bodies (digest PRIMARY KEY, length, file, bytes)");
  }

  /** Copies a body, once for all captures that have it, and returns its digest. */
  async keep(body: Body): Promise<string> {
    const digest = await digestOf(body);
    if (this.#scratch.value("SELECT 1 FROM bodies WHERE digest = ?", digest)) return digest;
    const file = body instanceof Uint8Array ? undefined : this.#space.newFile();
    if (file) await link((body as SpooledBody).file, file);
    // Packed, the bodies take about as much temporary room as the files do.
    const bytes = body instanceof Uint8Array ? deflateRawSync(body, { level: isGzip(body) ? 0 : 1 }) : undefined;
    this.#scratch.run("INSERT INTO bodies VALUES (?, ?, ?, ?)", digest, body.length, file, bytes);
    return digest;
  }

  get(digest: string): Body {
    const query = "SELECT length, file, bytes FROM bodies WHERE digest = ?";
    const { length, file, bytes } = this.#scratch.all<SpooledBody & { bytes: Buffer | null }>(query, digest)[0]!;
    return bytes ? inflateRawSync(bytes, { chunkSize: length + 64 }) : { file, length };
  }
}
