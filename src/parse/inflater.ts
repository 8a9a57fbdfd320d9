import zlib from "node:zlib";

/** The inside of a zlib stream, which has been the same in every Node.js since 10. It is checked for before it is used. */
interface Engine extends zlib.Gunzip, zlib.ZlibReset {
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

const output = Buffer.allocUnsafeSlow(1 << 20);
let engine: Engine | undefined;

/**
 * Inflates a gzip body of up to 1 MB into a buffer that the next call overwrites. Undefined for anything else.
 *
 * `gunzipSync` makes a stream and a buffer for each call, and they outlive all but a full collection. In a crawl
 * that costs more than a twentieth of the time, and tens of megabytes.
 */
export function gunzipBorrowed(body: Buffer): Buffer | undefined {
  engine ??= zlib.createGunzip().on("error", () => {}) as Engine;
  const { _handle: handle, _writeState: state } = engine;
  if (!handle?.writeSync || !state || body.readUInt32LE(body.length - 4) >= output.length) return undefined;
  handle.writeSync(zlib.constants.Z_FINISH, body, 0, body.length, output, 0, output.length);
  if (engine.destroyed) {
    engine = undefined;
    return undefined;
  }
  const [room, unread] = state;
  engine.reset();
  return room! > 0 && unread === 0 ? output.subarray(0, output.length - room!) : undefined;
}
