/** A stream of bytes that can be looked into before it is read. */
export class ByteSource implements AsyncIterable<Buffer> {
  readonly #chunks: AsyncIterator<Uint8Array> | Iterator<Uint8Array>;
  #ahead: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>) {
    this.#chunks = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
  }

  /** The next `count` bytes, or as many as there are, without using them up. */
  async peek(count: number): Promise<Buffer> {
    while (this.#ahead.length < count) {
      const { done, value } = await this.#chunks.next();
      if (done) break;
      this.#ahead = this.#ahead.length > 0 ? Buffer.concat([this.#ahead, value]) : asBuffer(value);
    }
    return this.#ahead.subarray(0, count);
  }

  /** Some bytes, or undefined at the end. */
  async read(): Promise<Buffer | undefined> {
    await this.peek(1);
    const chunk = this.#ahead;
    this.#ahead = chunk.subarray(chunk.length);
    return chunk.length > 0 ? chunk : undefined;
  }

  /** Puts back the end of what was just read. */
  unread(bytes: Buffer): void {
    this.#ahead = bytes;
  }

  async skip(count: number): Promise<void> {
    await this.peek(count);
    this.#ahead = this.#ahead.subarray(count);
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }

  /** The first `limit` bytes, or all. The rest is not read. */
  async collect(limit: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let length = 0;
    for await (const chunk of this) {
      chunks.push(chunk);
      length += chunk.length;
      if (length >= limit) break;
    }
    return chunks.length === 1 ? chunks[0]!.subarray(0, limit) : Buffer.concat(chunks, Math.min(length, limit));
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Buffer> {
    try {
      for (let chunk = await this.read(); chunk; chunk = await this.read()) yield chunk;
    } finally {
      await this.close();
    }
  }
}

/** The same memory as a Buffer. Bytes that have crossed to another thread arrive as a plain Uint8Array. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function isGzip(start: Uint8Array): boolean {
  return start[0] === 0x1f && start[1] === 0x8b && start[2] === 8;
}
