import { createServer } from "node:net";
import { expect, test } from "vitest";
import { outcomeOf, tempFetcher } from "../../test/support/fetcher.js";
import { serve } from "../../test/support/web.js";
import { listen, serveWire } from "../../test/support/wire.js";
import type { Fetcher, FetchRequest, FetchResponse } from "../model/fetcher.js";

async function send(fetcher: Fetcher, request: FetchRequest) {
  const first = await fetcher.fetch(request).result;
  return (first.kind === "failure" && first.freeRetry ? await fetcher.fetch(request).result : first) as FetchResponse;
}

test.each([
  ["a length above the limit", "HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n"],
  ["chunks", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"],
  ["no framing", "HTTP/1.1 200 OK\r\n\r\n"],
  ["a body after all", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"],
  ["a sloppy head", "HTTP/1.1 200 OK\nContent-Length : 9\n\n"],
  ["a sloppy head and chunks", "HTTP/1.1 200 OK\nTransfer-Encoding : chunked\n\n"],
])("an answer to HEAD with %s has no body", async (_what, reply) => {
  const wire = await serveWire({ "/ends": reply, "/stays": (socket) => socket.write(reply) });
  const fetcher = tempFetcher();
  for (const path of ["/ends", "/stays", "/ends"])
    expect(outcomeOf(await send(fetcher, { url: wire.url(path), method: "HEAD" }))).toBe("200 ");
});

test.each([
  ["POST", "é=1"],
  ["POST", ""],
  ["OPTIONS", ""],
  ["HEAD", ""],
])("the archived head of %s %j is the one that was sent", async (method, text) => {
  let heard = "";
  const server = createServer((socket) =>
    socket.on("data", (bytes) => {
      heard += bytes;
      if (heard.endsWith(`\r\n\r\n${text}`)) socket.end("HTTP/1.1 204 No Content\r\n\r\n");
    }),
  );
  const url = `http://127.0.0.1:${await listen(server)}/a`;
  const answer = await send(tempFetcher(), { url, method, body: Buffer.from(text), headers: [["accept", "a/b"]] });
  expect(heard).toBe(answer.requestHead + text);
  expect(heard.startsWith(`${method} /a `)).toBe(true);
  expect(heard.match(/^accept:.*/gim)).toEqual(["accept: a/b"]);
});

test.each([
  ["the crawler's client", {}],
  ["a function", { fetch }],
])("methods and bodies pass through %s", async (_what, options) => {
  const web = await serve({
    "/": async (request, response) => {
      const text = `${request.method} ${Buffer.concat(await request.toArray())}`;
      response.writeHead(200, { "content-length": text.length }).end(text);
    },
  });
  const fetcher = tempFetcher({}, options);
  const url = web.url();
  expect(outcomeOf(await send(fetcher, { url, method: "POST", body: Buffer.from("a") }))).toBe("200 POST a");
  const head = await send(fetcher, { url, method: "HEAD" });
  expect([outcomeOf(head), head.headers.get("content-length")]).toEqual(["200 ", ["5"]]);
  expect(outcomeOf(await send(fetcher, { url }))).toBe("200 GET ");
});
