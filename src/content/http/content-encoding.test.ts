import zlib, { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { words } from "../../../test/support/pages.js";
import { inPieces } from "../../../test/support/wire.js";
import { FetchError } from "../../model/fetcher.js";
import { type Codings, codingsOf, decode, decodeQuickly } from "./content-encoding.js";

const TEXT = Buffer.from(`<p>${words("coding", 400)}</p>`);
const ENCODERS: [string, (bytes: Buffer) => Buffer][] = [
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["deflate", deflateRawSync],
  ["br", brotliCompressSync],
];

function codings(name: string, type = "text/html"): Codings {
  return codingsOf(new Map(Object.entries({ "content-encoding": [name], "content-type": [type] })));
}

async function decoded(
  bytes: Buffer,
  name: string,
  pieceSize = 1 << 16,
  deadline = Infinity,
): Promise<Buffer | string> {
  try {
    return await (await decode(inPieces(bytes, pieceSize), codings(name), deadline)).collect(Infinity);
  } catch (error) {
    if (error instanceof FetchError) return error.failure.reason;
    throw error;
  }
}

test("both ways give back what was encoded, however it is split", async () => {
  const content = fc.oneof(
    fc.string({ maxLength: 40 }),
    fc.nat(300).map((count) => words(count, count)),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...ENCODERS),
      content,
      fc.integer({ min: 1, max: 400 }),
      async ([name, encode], text, size) => {
        const body = encode(Buffer.from(text));
        expect(String(await decoded(body, name, size))).toBe(text);
        expect(String(decodeQuickly(body, codings(name), 1e6) ?? text)).toBe(text);
      },
    ),
    { numRuns: 600 },
  );
});

const gzipped = gzipSync(TEXT);
const named = Buffer.concat([
  Buffer.of(0x1f, 0x8b, 8, 12),
  gzipped.subarray(4, 10),
  Buffer.from("\x02\0abpage.html\0"),
  gzipped.subarray(10),
]);

test.each([
  ["a name in upper case", "X-GZIP", gzipped],
  ["gzip called deflate", "deflate", gzipped],
  ["gzip called br", "br", gzipped],
  ["zlib called gzip", "gzip", deflateSync(TEXT)],
  ["gzip without a name", "", gzipped],
  ["gzip twice, named once", "gzip", gzipSync(gzipped)],
  ["gzip once, named twice", "gzip, gzip", gzipped],
  ["two codings", "gzip, br", brotliCompressSync(gzipped)],
  ["plain text called gzip", "gzip", TEXT],
  ["plain text called deflate", "deflate", TEXT],
  ["plain text called br", "br", TEXT],
  ["plain text called zstd", "zstd", TEXT],
  ["a charset for a coding", "UTF-8", TEXT],
  ["a file name and an extra field", "gzip", named],
  ["no checksum", "gzip", gzipped.subarray(0, -8)],
  ["a wrong checksum", "gzip", Buffer.concat([gzipped.subarray(0, -8), Buffer.alloc(8)])],
  ["a comment after the end", "gzip", Buffer.concat([gzipped, Buffer.from("<!-- cached -->")])],
  ["two members", "gzip", Buffer.concat([gzipSync(TEXT.subarray(0, 99)), gzipSync(TEXT.subarray(99))])],
])("reads %s", async (_what, name, body) => {
  for (const size of [7, 1 << 16]) expect(await decoded(body, name, size)).toEqual(TEXT);
  expect(decodeQuickly(body, codings(name), 1e6) ?? TEXT).toEqual(TEXT);
});

test.each(["gzip", "deflate", "br"])("a short plain body called %s stays as it is", async (name) => {
  for (const text of ["", "Not found", "<p>ok</p>\n"])
    expect(String(await decoded(Buffer.from(text), name))).toBe(text);
});

test("zstd is read where Node has it, and explained where not", async () => {
  // One frame that holds "hi" as a raw block.
  const result = await decoded(Buffer.from("28b52ffd20021100006869", "hex"), "zstd");
  expect(String(result)).toBe("createZstdDecompress" in zlib ? "hi" : "bad-response");
});

test.runIf("zstdCompressSync" in zlib)("a zstd body that is cut anywhere does not pass as whole", async () => {
  const { zstdCompressSync } = zlib as unknown as { zstdCompressSync(bytes: Buffer, options?: object): Buffer };
  const withChecksum = zstdCompressSync(TEXT, { params: { 201: 1 } });
  for (let length = 4; length < withChecksum.length; length++)
    expect(await decoded(withChecksum.subarray(0, length), "zstd"), `${length}`).toBe("truncated");
  const long = Buffer.concat([Buffer.alloc(400_000, "a"), TEXT]);
  const frames = Buffer.concat([Buffer.from("502a4d18020000000102", "hex"), withChecksum, zstdCompressSync(long)]);
  expect(String(await decoded(frames, "zstd", 7))).toBe(`${TEXT}${long}`);
  expect(await decoded(frames.subarray(0, -1), "zstd")).toBe("truncated");
});

test("a gzip file that is the content itself stays packed", async () => {
  expect(await (await decode([gzipped], codings("", "application/gzip"))).collect(Infinity)).toEqual(gzipped);
});

test.each(ENCODERS)("half a %s body is not taken for the whole", async (name, encode) => {
  const body = encode(TEXT);
  expect(await decoded(body.subarray(0, body.length >> 1), name)).toBe("truncated");
  expect(decodeQuickly(body.subarray(0, body.length >> 1), codings(name), 1e6)).toBeUndefined();
});

test("refuses corrupt data and endless layers", async () => {
  expect(await decoded(Buffer.concat([gzipped.subarray(0, 10), Buffer.alloc(50, 0xff)]), "gzip")).toBe("bad-response");
  expect(await decoded(gzipSync(gzipSync(gzipSync(gzipSync(gzipped)))), "gzip")).toBe("bad-response");
});

test("the quick way leaves a body that swells to the streaming one", () => {
  expect(decodeQuickly(gzipSync(Buffer.alloc(2e6)), codings("gzip"), 1e6)).toBeUndefined();
});

test("the deadline holds for a stream that yields nothing", async () => {
  const empty = gzipSync("");
  function* endless(): Iterable<Buffer> {
    for (;;) yield empty;
  }
  const reading = decode(endless(), codings("gzip"), Date.now() + 20);
  await expect(reading).rejects.toMatchObject({ failure: { reason: "timeout" } });
});

test("damaged data ends in bytes or a named failure", async () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 });
  const name = fc.constantFrom("gzip", "deflate", "br", "zstd", "br, gzip");
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...ENCODERS),
      name,
      edits,
      fc.nat(1500),
      async ([, encode], name, edits, length) => {
        const body = encode(TEXT).subarray(0, length);
        for (const [place, byte] of edits) body[place % (place % 2 ? 16 : body.length)] = byte;
        decodeQuickly(body, codings(name), 1e6);
        const result = await decoded(body, name, 200);
        expect(typeof result === "string" ? result : "bytes").toMatch(/^(bytes|truncated|bad-response)$/);
      },
    ),
  );
});
