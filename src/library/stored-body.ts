import { readResponse } from "../archive/reader.js";
import type { WarcPosition } from "../model/records.js";
import type { ByteSource } from "../parse/byte-source.js";
import { codingsOf, decode } from "../parse/content-encoding.js";

/** An archived body without its Content-Encoding. */
export async function storedBody(archive: string, position: WarcPosition): Promise<ByteSource> {
  const { headers, body } = await readResponse(archive, position);
  return decode(body, codingsOf(headers));
}
