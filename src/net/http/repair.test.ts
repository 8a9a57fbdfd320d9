import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, flood } from "../../../test/support/mutations.js";
import { inPieces } from "../../../test/support/wire.js";
import { FetchError } from "../../model/fetcher.js";
import { repairHead, withRepairedHead } from "./repair.js";

async function repaired(bytes: Buffer | string, pieceSize = 1 << 16): Promise<string> {
  let text = "";
  try {
    for await (const chunk of withRepairedHead(inPieces(Buffer.from(bytes), pieceSize)))
      text += chunk.toString("latin1");
    return text;
  } catch (error) {
    if (error instanceof FetchError) return error.failure.reason;
    throw error;
  }
}

const CHUNKED = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

test.each([
  ["A: 1\nB: 2", "A: 1\r\nB: 2"],
  ["A : 1", "A: 1"],
  ["A: 1\r\n\t2", "A: 1 2"],
  ["no colon\r\nbad name: 1\r\nA: 1", "A: 1"],
  ["A: 1\0\x7f2", "A: 1 2"],
  ["A: \xc3\xa0", "A: \xc3\xa0"],
  ["Content-Length: 5\r\nContent-Length: 5, 5", "Content-Length: 5"],
  ["Content-Length: many\r\nA: 1", "A: 1"],
  ["Content-Length: 5\r\nTransfer-Encoding: Chunked, chunked", "Transfer-Encoding: chunked"],
  ["Transfer-Encoding: identity\r\nContent-Length: 5", "Content-Length: 5"],
])("%j becomes %j", (fields, expected) => {
  expect(repairHead(`HTTP/1.0 200 OK\r\n${fields}\r\n\r\n`)).toBe(`HTTP/1.1 200 OK\r\n${expected}\r\n\r\n`);
});

test.each([
  ["", "network"],
  ["SSH-2.0-OpenSSH\r\n", "bad-response"],
  ["HTTP/1.1 200 OK\r\nA: 1", "truncated"],
  ["HTTP/1.1 200 OK\nContent-Length: 1\nContent-Length: 2\n\n", "bad-response"],
  [`${CHUNKED}<html>\n`, "bad-response"],
])("%j fails as %s", async (answer, reason) => expect(await repaired(answer)).toBe(reason));

test("skips interim heads and keeps the body, wherever the packets end", async () => {
  for (let size = 1; size < 70; size++) {
    const text = await repaired("\r\nHTTP/1.1 100 Continue\r\n\r\nhttp/2  200\nA:1\n\nbody\n\nmore", size);
    expect(text).toBe("HTTP/1.1 200 \r\nA: 1\r\n\r\nbody\n\nmore");
  }
});

test("frames sloppy chunks afresh, and does not complete a body that was cut", async () => {
  expect(await repaired(`${CHUNKED}02  \r\nab\n1;x=y\nc\r\n0\r\n`)).toBe(`${CHUNKED}2\r\nab\r\n1\r\nc\r\n0\r\n\r\n`);
  expect(await repaired(`${CHUNKED}5\r\nab`)).toBe(`${CHUNKED}2\r\nab\r\n`);
});

test("a damaged answer gets a strict head or a named failure", async () => {
  const answers = damaged(
    "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nA: b\r\n c\r\n\r\nok",
    `${CHUNKED}2\r\nok\r\n0\r\n\r\n`,
  );
  const strict =
    /^HTTP\/1\.1 \d{3} [ -~\x80-\xff]*(\r\n[!-9;-~]+: [ -~\x80-\xff]*)*\r\n\r\n|^(network|truncated|bad-response)$/;
  await fc.assert(
    fc.asyncProperty(answers, fc.integer({ min: 1, max: 50 }), async (bytes, size) => {
      expect(await repaired(bytes, size)).toMatch(strict);
    }),
    { numRuns: 1000 },
  );
});

test.each(["a", "A: b\r\n", "\r", " ", " \n"])("refuses a head of megabytes of %j", async (unit) => {
  expect(await repaired(`HTTP/1.1 200 OK\r\n${flood(unit)}`)).toBe("too-large");
  expect(repairHead(`HTTP/1.1 200 OK\r\n${flood(unit)}`)).toMatch(/^HTTP/);
});

test("refuses endless interim heads and endless chunk sizes", async () => {
  expect(await repaired(flood("HTTP/1.1 100 Continue\r\n\r\n"))).toBe("too-large");
  expect(await repaired(CHUNKED + flood("0"))).toBe("bad-response");
});
