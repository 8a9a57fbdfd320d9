import { createRequire } from "node:module";
import type Zlib from "node:zlib";

let loaded: typeof Zlib | undefined;

/** Loaded on first use, since `status` and `pages` open the index too and unpack nothing. */
function zlib(): typeof Zlib {
  loaded ??= createRequire(import.meta.url)("node:zlib") as typeof Zlib;
  return loaded;
}

/** A JSON value as the index stores it. */
export function pack(value: unknown): Uint8Array {
  // The copy lets go of zlib's 16 kB output buffer, all of which would be cloned on the way to another thread.
  return new Uint8Array(zlib().deflateRawSync(JSON.stringify(value), { level: 3 }));
}

export function unpack<Value>(bytes: Uint8Array): Value {
  return JSON.parse(zlib().inflateRawSync(bytes).toString());
}
