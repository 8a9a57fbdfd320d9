import zlib from "node:zlib";

/** The inside of a zlib stream, which has been the same in every Node.js since 10. It is checked for before it is used. */
interface Engine extends zlib.InflateRaw, zlib.ZlibReset {
  _handle?: {
    writeSync?(
      flush: number,
      input: Buffer,
      from: number,
      length: number,
      output: Buffer,
      at: number,
      room: number,
    ): void;
  };
  /** The room left in the output, and the input left unread. */
  _writeState?: Uint32Array;
}

// RFC 1952, section 2.3.
const [HEADER, TRAILER, HAS_NAME] = [10, 8, 8];

const output = Buffer.allocUnsafeSlow(1 << 20);
let engine: Engine | undefined;

/**
 * Inflates a gzip body of up to 1 MB into a buffer that the next call overwrites. Undefined for anything else.
 *
 * `gunzipSync` makes a stream and a buffer for each call, and they outlive all but a full collection. One
 * stream that is reset costs neither that memory nor its set-up. docs/internals/performance.md has the gain.
 */
export function gunzipBorrowed(body: Buffer): Buffer | undefined {
  engine ??= zlib.createInflateRaw().on("error", () => {}) as Engine;
  const { _handle: handle, _writeState: state } = engine;
  const size = body.readUInt32LE(body.length - 4);
  // A header without flags has a fixed length. One with a file name has that up to a zero byte.
  const start = body[3] === 0 ? HEADER : body[3] === HAS_NAME ? body.indexOf(0, HEADER) + 1 : 0;
  if (!handle?.writeSync || !state || size >= output.length || start === 0 || start >= body.length) return undefined;
  handle.writeSync(zlib.constants.Z_FINISH, body, start, body.length - start, output, 0, output.length);
  if (engine.destroyed) {
    engine = undefined;
    return undefined;
  }
  const [room, unread] = state;
  engine.reset();
  // The checksum is passed over, as browsers do.
  return output.length - room! === size && unread === TRAILER ? output.subarray(0, size) : undefined;
}
