import { once } from "node:events";
import { createServer } from "node:net";
import fc from "fast-check";
import { Client } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { damaged, flood } from "../../../test/support/mutations.js";
import { inPieces } from "../../../test/support/wire.js";
import { FetchError } from "../../model/fetcher.js";
import { formatHead } from "../transport.js";
import { ResponseParser } from "./response-parser.js";

/** Reads all that a server has sent before it hung up. */
function parse(bytes, pieceSize = 1 << 16, method = "GET") {
  const read = { head: undefined, body: "", keepAliveMs: 0 };
  const parser = new ResponseParser(method, {
    onHead: (head) => Object.assign(read, { head }),
    onData: (chunk) => Object.assign(read, { body: read.body + chunk.toString("latin1") }),
  });
  try {
    for (const piece of inPieces(Buffer.from(bytes, "latin1"), pieceSize)) parser.write(Buffer.from(piece));
    if (parser.state !== "done") parser.end();
  } catch (error) {
    if (!(error instanceof FetchError)) throw error;
    return { ...read, failure: error.failure.reason };
  }
  return { ...read, keepAliveMs: parser.keepAliveMs };
}

const OK = "HTTP/1.1 200 OK\r\n";
const CHUNKED = `${OK}Transfer-Encoding: chunked\r\n\r\n`;

test.each([
  ["A: 1\nB: 2", "A: 1\r\nB: 2"],
  ["A : 1", "A: 1"],
  ["A:\t 1 ", "A: 1"],
  ["A: 1\r\n\t2", "A: 1 2"],
  ["no colon\r\nbad name: 1\r\nA: 1", "A: 1"],
  ["A: 1\0\x7f2\r3", "A: 1 2 3"],
  ["A: \xc3\xa0", "A: \xc3\xa0"],
  ["Content-Length: 5\r\nContent-Length: 5, 5", "Content-Length: 5"],
  ["Content-Length: many\r\nA: 1", "A: 1"],
  ["Content-Length: 5\r\nTransfer-Encoding: Chunked, chunked", "Transfer-Encoding: chunked"],
  ["Transfer-Encoding: identity\r\nContent-Length: 5", "Content-Length: 5"],
])("%j is read as %j", (fields, expected) => {
  expect(formatHead("", parse(`HTTP/1.0 200 OK\r\n${fields}\r\n\r\n`).head.fields)).toBe(`\r\n${expected}\r\n\r\n`);
});

test.each([
  ["", "network"],
  ["SSH-2.0-OpenSSH\r\n", "bad-response"],
  [`${OK}A: 1`, "truncated"],
  [`${OK}Content-Length: 3\r\n\r\nab`, "truncated"],
  [`${CHUNKED}5\r\nab`, "truncated"],
  [`${CHUNKED}2\r\nab\r\n`, "truncated"],
  ["HTTP/1.1 200 OK\nContent-Length: 1\nContent-Length: 2\n\n", "bad-response"],
  [`${CHUNKED}<html>\n`, "bad-response"],
])("%j fails as %s", (answer, reason) => expect(parse(answer).failure).toBe(reason));

test("skips interim heads and keeps the body, wherever the packets end", () => {
  for (let size = 1; size < 70; size++) {
    const { head, body } = parse("\r\nHTTP/1.1 100 Continue\r\n\r\nhttp/2  200\nA:1\n\nbody\n\nmore", size);
    expect([head, body]).toEqual([{ status: 200, statusText: "", fields: [["A", "1"]] }, "body\n\nmore"]);
  }
});

test("reads sloppy chunks", () => {
  const { body, failure } = parse(`${CHUNKED}02  \r\nab\n1;x=y\nc\r\n0\r\n`);
  expect([body, failure]).toEqual(["abc", undefined]);
});

test.each([
  [`${OK}Content-Length: 2\r\n\r\nok`, Infinity],
  [`${CHUNKED}2\r\nok\r\n0\r\nA: b\r\n\r\n`, Infinity],
  ["HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n", Infinity],
  ["HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\nKeep-Alive: timeout=5, max=9\r\nContent-Length: 0\r\n\r\n", 5000],
  ["HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n", 0],
  [`${OK}Connection: Close\r\nContent-Length: 0\r\n\r\n`, 0],
  [`${OK}Content-Length: 2\r\n\r\nok${OK}`, 0],
  [`${OK}Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n`, 0],
  ["HTTP/1.1 204 No Content\r\nContent-Length: 2\r\n\r\n", 0],
  [`${OK}\r\nto the end`, 0],
])("after %j the connection is kept for %d ms", (answer, keepAliveMs) => {
  expect(parse(answer)).toEqual({ head: expect.anything(), body: expect.any(String), keepAliveMs });
});

test("a damaged answer gets a strict head or a named failure, however it is cut into packets", () => {
  const answers = damaged(`${OK}Content-Length: 2\r\nA: b\r\n c\r\n\r\nok`, `${CHUNKED}2\r\nok\r\n0\r\n\r\n`);
  fc.assert(
    fc.property(answers, fc.integer({ min: 1, max: 50 }), (bytes, size) => {
      const { head, failure } = parse(bytes, size);
      expect(failure ?? formatHead(`${head.status} ${head.statusText}`, head.fields)).toMatch(
        /^\d{3} [ -~]*(\r\n[!-9;-~]+: [\t -~\x80-\xff]*)*\r\n\r\n$|^(network|truncated|bad-response)$/,
      );
    }),
    { numRuns: 1000 },
  );
});

test.each(["a", "A: b\r\n", "A: b ", "\r", " ", " \n"])(
  "refuses a head of megabytes of %j, and reads a long one",
  (unit) => {
    expect(parse(OK + flood(unit)).failure).toBe("too-large");
    expect(parse(`${OK}${unit.repeat(60_000 / unit.length)}x\r\n\r\n`).head.status).toBe(200);
  },
);

test("refuses endless interim heads and chunk sizes, and leaves endless trailers unread", () => {
  expect(parse(flood("HTTP/1.1 100 Continue\r\n\r\n")).failure).toBe("too-large");
  expect(parse(CHUNKED + flood("0")).failure).toBe("bad-response");
  expect(parse(`${CHUNKED}1\r\na\r\n0\r\n${flood("A: b\r\n")}`)).toMatchObject({ body: "a", keepAliveMs: 0 });
});

const latin1 = (maxLength) => fc.uint8Array({ maxLength }).map((bytes) => Buffer.from(bytes).toString("latin1"));
const wellFormed = fc
  .record({
    interim: fc.constantFrom("", "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"),
    status: fc.constantFrom(200, 206, 301, 404, 500, 599),
    fields: fc.array(
      fc.tuple(fc.stringMatching(/^X[\w!#$%&'*+.^`|~-]{0,9}$/), fc.stringMatching(/^[\t -~\x80-\xff]{0,30}$/)),
    ),
    pieces: fc.array(latin1(40).filter(Boolean), { maxLength: 5 }),
    framing: fc.constantFrom("length", "chunks", "close"),
    extension: fc.constantFrom("", ";a=b", ';a="b c"'),
    trailer: fc.constantFrom("", "Checksum: 1\r\n"),
  })
  .map(({ interim, status, fields, pieces, framing, extension, trailer }) => {
    const head = (...more) => interim + formatHead(`HTTP/1.1 ${status} Some reason`, [...fields, ...more]);
    const body = pieces.join("");
    if (framing === "close") return head() + body;
    if (framing === "length") return head(["content-LENGTH", String(body.length)]) + body;
    const chunks = pieces.map((piece) => `${piece.length.toString(16)}${extension}\r\n${piece}\r\n`);
    return `${head(["Transfer-Encoding", "chunked"])}${chunks.join("")}0\r\n${trailer}\r\n`;
  });

/** What undici makes of the same bytes from a socket, or undefined if it refuses them. */
async function undiciReader() {
  let answer = "";
  const server = createServer((socket) =>
    socket.on("error", () => {}).once("data", () => socket.end(answer, "latin1")),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return async (bytes) => {
    answer = bytes;
    const client = new Client(`http://127.0.0.1:${server.address().port}`);
    try {
      const { statusCode, headers, body } = await client.request({ path: "/", method: "GET", responseHeaders: "raw" });
      const names = headers.filter((_, at) => at % 2 === 0);
      return { status: statusCode, names, body: Buffer.from(await body.arrayBuffer()).toString("latin1") };
    } catch {
      return undefined;
    } finally {
      await client.destroy();
    }
  };
}

const summaryOf = ({ head, body, failure }) =>
  failure ? undefined : { status: head.status, names: head.fields.map(([name]) => name), body };

test("reads a well-formed response as undici does, and fails where undici does if it is cut short", async () => {
  const undici = await undiciReader();
  await fc.assert(
    fc.asyncProperty(wellFormed, fc.integer({ min: 1, max: 99 }), fc.nat(), async (answer, size, cut) => {
      const theirs = await undici(answer);
      expect(theirs).toBeDefined();
      expect(summaryOf(parse(answer, size))).toEqual(theirs);
      const short = answer.slice(0, cut % answer.length);
      // Like a browser, this does not wait for the trailers.
      if (!/\n0\r\n[^\n]*\n?\r?$/.test(short)) expect(summaryOf(parse(short, size))).toEqual(await undici(short));
    }),
    { numRuns: 200 },
  );
});

test("gives the same body as undici for a damaged response that undici takes", async () => {
  const undici = await undiciReader();
  const answers = damaged(`${OK}Content-Length: 2\r\nA: b\r\n\r\nok`, `${CHUNKED}2\r\nok\r\n0\r\n\r\n`);
  await fc.assert(
    fc.asyncProperty(answers, async (bytes) => {
      const theirs = await undici(Buffer.from(bytes));
      if (theirs) expect(parse(bytes)).toMatchObject({ head: { status: theirs.status }, body: theirs.body });
    }),
    { numRuns: 300 },
  );
});
