import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import type { CrawlOptions } from "../../src/index.js";
import { crawled } from "../support/crawls.js";
import { type Routes, serve } from "../support/web.js";
import { tempFolder } from "../support/workspace.js";

export function manifestOf(out: string): Record<string, string> {
  return JSON.parse(readFileSync(join(out, "manifest.json"), "utf8"));
}

export function filesIn(out: string): string[] {
  const entries = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map((entry) => join(entry.parentPath, entry.name).slice(out.length + 1)).sort();
}

/** Serves routes, crawls them with their assets and exports a mirror. */
export async function mirrored(routes: Routes, options: CrawlOptions = {}) {
  const web = await serve(routes);
  const { site } = await crawled(web.url(), { assets: true, external: false, ...options });
  const out = join(tempFolder(), "mirror");
  const summary = await site.export("mirror", { out });
  const nameOf = (path: string) => manifestOf(out)[web.url(path)]!;
  const bytesOf = (path: string) => readFileSync(join(out, nameOf(path)));
  return { web, site, out, summary, nameOf, bytesOf, textOf: (path: string) => bytesOf(path).toString() };
}

/** A PNG of one pixel. */
export function pixel(red: number, green: number, blue: number): Buffer {
  const chunk = (type: string, data: Buffer) => {
    const framed = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
    framed.writeUInt32BE(data.length);
    framed.writeUInt32BE(crc32(framed.subarray(4, -4)), framed.length - 4);
    return framed;
  };
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.from("00000001000000010802000000", "hex")),
    chunk("IDAT", deflateSync(Buffer.of(0, red, green, blue))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}
