import { isUtf8 } from "node:buffer";
import { asBuffer } from "../http/byte-source.js";
import { decodeText } from "./charset.js";
import { legacyEncodings, lengthOfWholeUtf8 } from "./encodings.js";

/** Turns each chunk into text, holding back a character that continues in the next. `last` releases it. */
export type StreamDecoder = (chunk: Uint8Array, last: boolean) => string;

/** Without a charset, chunks are read as UTF-8 until one is not valid, and from then on as windows-1252. */
export function createStreamDecoder(charset: string | undefined): StreamDecoder {
  if (charset === undefined) return createGuessingDecoder();
  if (charset === "replacement") return () => "";
  const decoder = charset === "utf-8" ? new TextDecoder() : new (legacyEncodings().TextDecoder)(charset);
  return (chunk, last) => decoder.decode(chunk, { stream: !last });
}

function createGuessingDecoder(): StreamDecoder {
  let held: Uint8Array = new Uint8Array();
  let validSoFar = true;
  return (chunk, last) => {
    const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : asBuffer(chunk);
    const whole = bytes.subarray(0, last ? bytes.length : lengthOfWholeUtf8(bytes));
    held = Uint8Array.from(bytes.subarray(whole.length));
    validSoFar &&= isUtf8(whole);
    return validSoFar ? whole.toString() : decodeText(whole, "windows-1252");
  };
}
