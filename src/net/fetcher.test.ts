import { randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { bytesOf, get, outcomeOf, tempFetcher } from "../../test/support/fetcher.js";
import { mutated } from "../../test/support/mutations.js";
import { serve } from "../../test/support/web.js";
import { serveWire, type WireReply } from "../../test/support/wire.js";
import { tempFolder } from "../../test/support/workspace.js";
import type { FetchResponse } from "../model/fetcher.js";
import { NO_CREDENTIALS } from "../model/settings.js";
import { Throttle } from "./throttle.js";

const OK = "HTTP/1.1 200 OK\r\n";
const CHUNKED = `${OK}Transfer-Encoding: chunked\r\n\r\n`;
const packed = gzipSync("a".repeat(500)).toString("latin1");

test.each<[string, WireReply, string]>([
  ["bare line feeds", "HTTP/1.1 200 OK\nContent-Length: 2\n\nhi", "200 hi"],
  ["a blank before a colon", `${OK}Content-Length : 2\r\n\r\nhi`, "200 hi"],
  ["a folded line", `${OK}A: 1\r\n 2\r\n\r\nhi`, "200 hi"],
  ["a control character in a value", `${OK}A: \x01\r\n\r\nhi`, "200 hi"],
  ["a reason in Latin-1", "HTTP/1.1 404 Non trouv\xe9\r\n\r\nhi", "404 hi"],
  ["an unasked 100", `HTTP/1.1 100 Continue\r\n\r\n${OK}\r\nhi`, "200 hi"],
  ["early hints", `HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n${OK}\r\nhi`, "200 hi"],
  ["an offer to upgrade", `${OK}Upgrade: h2\r\nConnection: Upgrade, close\r\nContent-Length: 2\r\n\r\nhi`, "200 hi"],
  ["a stray line after its length", `${OK}Content-Length: 2\r\nno colon\r\n\r\nhi`, "200 hi"],
  ["a doubled length", `${OK}Content-Length: 2\r\nContent-Length: 2\r\n\r\nhi`, "200 hi"],
  ["a negative length", `${OK}Content-Length: -1\r\n\r\nhi`, "200 hi"],
  ["more than its length", `${OK}Content-Length: 2\r\n\r\nhi there`, "200 hi"],
  ["less than its length", `${OK}Content-Length: 9\r\n\r\nhi`, "truncated"],
  ["less than its length, sloppily", "HTTP/1.1 200 OK\nContent-Length : 9\n\nhi", "truncated"],
  [
    "a length beside chunks",
    `${OK}Content-Length: 99\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n`,
    "200 hi",
  ],
  ["padded chunk sizes", `${CHUNKED}2  \r\nhi\r\n0\r\n\r\n`, "200 hi"],
  ["chunks with bare line feeds", `${CHUNKED}2\nhi\n0\n\n`, "200 hi"],
  ["a trailer", `${CHUNKED}2\r\nhi\r\n0\r\nA: 1\r\n\r\n`, "200 hi"],
  ["no last chunk", `${CHUNKED}2\r\nhi\r\n`, "truncated"],
  [
    "no last chunk before a close",
    `${OK}Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n`,
    "truncated",
  ],
  ["a 204 with a length", "HTTP/1.1 204 No Content\r\nContent-Length: 9\r\n\r\n", "204 "],
  ["a redirect without its body", "HTTP/1.1 302 Found\r\nLocation: /a\r\nContent-Length: 9\r\n\r\n", "302 "],
  ["gzip cut at a wrong length", `${OK}Content-Encoding: gzip\r\nContent-Length: 501\r\n\r\n${packed}`, "truncated"],
  ["250 KB of headers", `${OK}A: ${"a".repeat(250_000)}\r\n\r\nhi`, "200 hi"],
  ["300 KB of headers", `${OK}A: ${"a".repeat(300_000)}\r\n\r\nhi`, "too-large"],
  ["a switch of protocols", "HTTP/1.1 101 Switching\r\nUpgrade: x\r\nConnection: upgrade\r\n\r\n", "network"],
  ["nothing", "", "network"],
  ["a reset", (socket) => socket.resetAndDestroy(), "network"],
])("an answer with %s", async (_what, reply, expected) => {
  const wire = await serveWire({ "/": reply });
  expect(outcomeOf(await get(tempFetcher(), wire.url()))).toBe(expected);
});

test("a length that was counted before compressing is forgiven, and not archived as the length", async () => {
  const wire = await serveWire({ "/": `${OK}Content-Encoding: gzip\r\nContent-Length: 500\r\n\r\n${packed}` });
  const response = (await get(tempFetcher(), wire.url())) as FetchResponse;
  expect(bytesOf(response).toString("latin1")).toBe(packed);
  expect(response.responseHead).toContain("\r\nX-Crawler-Content-Length: 500\r\n");
});

test("every damaged answer settles, and the next one is not harmed", async () => {
  const replies: Record<string, WireReply> = { "/good": `${OK}Connection: close\r\nContent-Length: 2\r\n\r\nhi` };
  const wire = await serveWire(replies);
  await fc.assert(
    fc.asyncProperty(
      mutated(`${OK}Content-Length: 2\r\nSet-Cookie: a=1\r\n\r\nhi`, `${CHUNKED}2\r\nhi\r\n0\r\n\r\n`),
      async (bytes) => {
        const fetcher = tempFetcher();
        replies["/"] = bytes;
        expect(outcomeOf(await get(fetcher, wire.url()))).toMatch(/^(\d+ |network|truncated|bad-response)/);
        expect(outcomeOf(await get(fetcher, wire.url("/good")))).toBe("200 hi");
      },
    ),
  );
});

test("a connection is reused, and one that has gone stale costs no try", async () => {
  const sockets: Socket[] = [];
  const wire = await serveWire({
    "/": (socket) => (sockets.push(socket) === 3 ? socket.destroy() : socket.write(`${OK}Content-Length: 2\r\n\r\nhi`)),
  });
  const fetcher = tempFetcher();
  for (let count = 0; count < 3; count++) expect(outcomeOf(await get(fetcher, wire.url()))).toBe("200 hi");
  expect([sockets.length, new Set(sockets).size]).toEqual([4, 2]);
});

test("a connection that the server keeps for only two seconds is reused too", async () => {
  const sockets = new Set<Socket>();
  const reply = `${OK}Keep-Alive: timeout=2\r\nContent-Length: 2\r\n\r\nhi`;
  const wire = await serveWire({ "/": (socket) => sockets.add(socket) && socket.write(reply) });
  const fetcher = tempFetcher();
  for (let count = 0; count < 10; count++) await get(fetcher, wire.url());
  expect(sockets.size).toBeLessThan(10);
});

test("silence ends at the timeout, before the head or after it", async () => {
  const wire = await serveWire({ "/mute": () => {}, "/stalls": (socket) => socket.write(`${OK}\r\nhi`) });
  const fetcher = tempFetcher({ timeout: 0.1 });
  for (const path of ["/mute", "/stalls"]) expect(outcomeOf(await get(fetcher, wire.url(path)))).toBe("timeout");
});

test("a large body goes to a file, which is removed when it is released or refused", async () => {
  const body = randomBytes(5e6);
  const unsized = (bytes: Buffer) => ({ body: bytes, headers: { "content-length": null } });
  const web = await serve({ "/sized": { body }, "/unsized": unsized(body), "/over": unsized(Buffer.alloc(5e6 + 1)) });
  const spool = join(tempFolder(), "spool");
  const fetcher = tempFetcher({ maxSize: 5e6 }, { spool });
  for (const path of ["/sized", "/unsized"]) {
    const response = (await get(fetcher, web.url(path))) as FetchResponse;
    expect([readdirSync(spool).length, bytesOf(response).equals(body)]).toEqual([1, true]);
    fetcher.release(response.body);
  }
  expect(outcomeOf(await get(fetcher, web.url("/over")))).toBe("too-large");
  expect(readdirSync(spool)).toEqual([]);
  await fetcher.close();
  expect(existsSync(spool)).toBe(false);
});

test.each([
  ["a length", `${OK}Content-Length: 300000\r\n\r\n`, ""],
  ["a length and a close", `${OK}Connection: close\r\nContent-Length: 300000\r\n\r\n`, ""],
  ["a close", `${OK}\r\n`, ""],
  ["chunks", `${CHUNKED}493e0\r\n`, "\r\n0\r\n\r\n"],
  ["a repaired head", "HTTP/1.1 200 OK\nno colon\n\n", ""],
])("a throttled body that is framed by %s arrives whole", async (_what, before, after) => {
  const body = "0123456789".repeat(30_000);
  const wire = await serveWire({ "/": before + body + after });
  const outcome = outcomeOf(await get(tempFetcher({ maxRate: 1e6 }), wire.url()));
  expect([outcome.slice(0, 14), outcome.length]).toEqual(["200 0123456789", 4 + body.length]);
});

test("the throttle charges bytes as time", () => {
  const throttle = new Throttle(1000);
  throttle.charge(1e6);
  const { readyAt } = throttle;
  throttle.charge(2000);
  expect(throttle.readyAt - readyAt).toBe(2000);
  expect(new Throttle(Infinity).charge(1e9)).toBe(0);
});

test("the jar renews a cookie of the user's header, and neither is in what is archived", async () => {
  const web = await serve({ "/": { headers: { "set-cookie": "sid=second", "x-auth-token": "third" } } });
  const credentials = { ...NO_CREDENTIALS, headers: [["Cookie", "sid=first; lang=de"]] as const };
  const fetcher = tempFetcher({}, { credentials, roots: [{ url: web.url(), source: "named" }] });
  await get(fetcher, web.url());
  const { requestHead, responseHead } = (await get(fetcher, web.url())) as FetchResponse;
  expect(web.requests.map(({ headers }) => headers.cookie)).toEqual(["sid=first; lang=de", "lang=de; sid=second"]);
  expect(requestHead + responseHead).not.toMatch(/first|second|third/);
});
