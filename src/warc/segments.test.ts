import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { program } from "../../test/support/programs.js";
import { S3 } from "../../test/support/s3.js";
import { collect, tempFolder } from "../../test/support/workspace.js";
import { InputError, OutageError } from "../model/errors.js";
import { checkArchiveAddress, locateBucket, parseBucketAddress } from "./address.js";
import { BucketSegments } from "./bucket-segments.js";
import { capture } from "./capture.js";
import { readBytes, readResponse } from "./reader.js";
import { SegmentWriter } from "./segment-writer.js";
import { openSegments } from "./segments.js";

const weed = program("weed");

async function append(writer, body) {
  const heads = { requestHead: "GET / HTTP/1.1\r\n\r\n", responseHead: "HTTP/1.1 200 OK\r\n\r\n" };
  const records = await capture({ url: "http://a.test/", startedAt: 0, body, ...heads }, false);
  return writer.append(records.response, records.request);
}

const bodyAt = async (address, position) => buffer((await readResponse(address, position)).body);
const namesIn = async (segments, prefix = "") => (await collect(segments.list(prefix))).sort();
const useKeys = (env) => {
  for (const [name, value] of Object.entries({ AWS_SESSION_TOKEN: "", ...env })) vi.stubEnv(name, value);
};
afterEach(() => vi.unstubAllEnvs());

/** `place` gives a new address, and the means to take it away and bring it back. */
function behavesAsSegments(place) {
  test("keeps, lists, moves and removes files", async () => {
    const { address } = place();
    const segments = await openSegments(address);
    await segments.probe();
    const names = ["a/b/1", "a/b2", "a/c", "odd (é) +&%20'<x>"];
    for (const name of names) await segments.put(name, Buffer.from(name));
    expect(await namesIn(segments)).toEqual(names);
    expect(await namesIn(segments, "a/b")).toEqual(["a/b/1", "a/b2"]);
    expect(await namesIn(segments, "odd (")).toEqual([names[3]]);
    expect(await namesIn(segments, "none/")).toEqual([]);
    const range = (file, offset, length) => buffer(readBytes(address, { file, offset, length }));
    expect(String(await range(names[3], 1, 2))).toBe("dd");
    await expect(range("a/c", 2, 5)).rejects.toThrow("ends 4 bytes early");
    await segments.remove(["a/c", "never", names[3]]);
    expect(await namesIn(segments)).toEqual(["a/b/1", "a/b2"]);
    await expect(range("a/c", 0, 1)).rejects.toThrow("a/c is missing");
    for (const name of ["a/b2", "never"]) await segments.move(name, `aside/${name}`);
    expect([await namesIn(segments), String(await range("aside/a/b2", 0, 4))]).toEqual([
      ["a/b/1", "aside/a/b2"],
      "a/b2",
    ]);
  });

  test("a segment is one whole WARC file, also when it outgrows memory", async () => {
    const [{ address }, spool] = [place(), join(tempFolder(), "spool")];
    const segments = await openSegments(address);
    await segments.probe();
    const writer = new SegmentWriter(segments, "run/one", { software: "test" }, spool);
    expect(await writer.sync()).toEqual(new Map());
    const bodies = [10, 9_000_000, 20, 1_500_000, 30].map((size) => randomBytes(size));
    const file = join(tempFolder(), "body");
    writeFileSync(file, bodies[3]);
    const positions = [];
    for (const body of bodies.with(3, { file, length: 1_500_000 })) positions.push(await append(writer, body));
    expect(readdirSync(spool)).toHaveLength(1);
    const [[name, length], ...others] = await writer.sync();
    expect([name, others, readdirSync(spool), existsSync(`${file}.gz`)]).toEqual(["run/one-1.warc.gz", [], [], false]);
    for (const [at, body] of bodies.entries()) expect((await bodyAt(address, positions[at])).equals(body)).toBe(true);
    const whole = gunzipSync(await buffer(readBytes(address, { file: name, offset: 0, length }))).toString("latin1");
    expect(whole.match(/(?<=^WARC-Type: )\w+/gm).join()).toBe(`warcinfo${",response,request".repeat(5)}`);

    await append(writer, bodies[1]);
    await writer.close();
    expect([await writer.sync(), readdirSync(spool), await namesIn(segments)]).toEqual([new Map(), [], [name]]);
  });

  test("an outage loses nothing, and no name gets a second content", async () => {
    const { address, takeAway, bringBack } = place();
    const segments = await openSegments(address);
    await segments.probe();
    const writer = new SegmentWriter(segments, "w", {}, tempFolder());
    const positions = [await append(writer, Buffer.from("before"))];
    await writer.sync();
    await takeAway();
    for (const text of ["during", "later"]) {
      positions.push(await append(writer, Buffer.from(text)));
      await expect(writer.sync()).rejects.toThrow(OutageError);
    }
    await expect(bodyAt(address, positions[0])).rejects.toThrow(OutageError);
    await bringBack();
    expect([...(await writer.sync()).keys()]).toEqual(["w-2.warc.gz", "w-3.warc.gz"]);
    expect((await Promise.all(positions.map((at) => bodyAt(address, at)))).join()).toBe("before,during,later");
  });
}

describe("a shared folder", () => {
  behavesAsSegments(() => {
    const address = join(tempFolder(), "archive");
    const away = `${address}.away`;
    return { address, takeAway: () => renameSync(address, away), bringBack: () => renameSync(away, address) };
  });

  test("that cannot be made is named", async () => {
    const file = join(tempFolder(), "file");
    writeFileSync(file, "");
    await expect((await openSegments(file)).probe()).rejects.toThrow(`The archive ${file} cannot be written`);
  });
});

describe.skipIf(!weed)("S3", () => {
  let s3: S3;
  beforeAll(async () => {
    s3 = await S3.start(weed);
  });
  beforeEach(() => useKeys(s3.env));
  afterAll(() => s3?.remove());

  test("lists more names than one answer holds", async () => {
    vi.stubEnv("AWS_ENDPOINT_URL_S3", s3.endpoint);
    const segments = await openSegments(s3.archive().split("?")[0]);
    const names = Array.from({ length: 1010 }, (_, at) => `n${1000 + at}`);
    for (let at = 0; at < names.length; at += 10)
      await Promise.all(names.slice(at, at + 10).map((name) => segments.put(name, Buffer.alloc(0))));
    expect(await namesIn(segments)).toEqual(names);
  });

  test("a wrong bucket or key is named, and no key is repeated", async () => {
    const errorOf = async (address, env) => {
      useKeys({ ...s3.env, ...env });
      const error = await openSegments(address)
        .then((segments) => segments.probe())
        .catch((caught) => caught);
      expect(error).toBeInstanceOf(InputError);
      expect(error.stack).not.toMatch(new RegExp(`hunter2|${s3.env.AWS_SECRET_ACCESS_KEY}`));
      return error.message;
    };
    expect(await errorOf(s3.archive().replace("crawls", "absent"))).toContain("create that bucket");
    expect(await errorOf(s3.archive(), { AWS_SECRET_ACCESS_KEY: "hunter2" })).toContain("SignatureDoesNotMatch");
    expect(await errorOf(s3.archive(), { AWS_ACCESS_KEY_ID: "hunter2" })).toContain("InvalidAccessKeyId");
    expect(await errorOf(s3.archive(), { AWS_SECRET_ACCESS_KEY: "" })).toContain("no keys");
    expect(await errorOf(s3.archive(), { AWS_SESSION_TOKEN: "hunter2\nx" })).toContain("$AWS_SESSION_TOKEN");
  });

  test("keys may come from a profile", async () => {
    const file = join(tempFolder(), "credentials");
    const lines = Object.entries(s3.env).map(([name, key]) => `${name.toLowerCase()} = ${key}\n`);
    writeFileSync(file, `[crawler]\n${lines.join("")}`);
    useKeys({
      AWS_ACCESS_KEY_ID: "",
      AWS_SECRET_ACCESS_KEY: "",
      AWS_SHARED_CREDENTIALS_FILE: file,
      AWS_PROFILE: "crawler",
    });
    const segments = await openSegments(s3.archive());
    await segments.put("a", Buffer.from("a"));
    expect(await namesIn(segments)).toEqual(["a"]);
  });

  behavesAsSegments(() => ({ address: s3.archive(), takeAway: () => s3.crash(), bringBack: () => s3.resume() }));

  // Last, since the server is left frozen.
  test("a server that falls silent is an outage", async () => {
    const segments = new BucketSegments(s3.archive(), 300);
    s3.freeze();
    await expect(segments.put("a", randomBytes(20_000_000))).rejects.toThrow(OutageError);
    await expect(segments.read({ file: "a", offset: 0, length: 1 })).rejects.toThrow("no answer for 0.3 s");
  });
});

test("what stands in front of S3 may fail, break off, or be something else", async () => {
  useKeys({ AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "key" });
  const replies = [
    ...Array(4).fill((response) => response.writeHead(503).end("<h1>Unavailable</h1>")),
    (response) => response.end("<h1>Welcome</h1>"),
    (response) => response.writeHead(206, { "content-length": 9 }).write("half", () => response.destroy()),
    (response) => response.writeHead(206, { "content-length": 9 }).write("half"),
  ];
  const sockets = new Set();
  const server = createServer((request, response) => sockets.add(request.socket) && replies.shift()(response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const segments = new BucketSegments(`s3://bucket?endpoint=http://127.0.0.1:${server.address().port}`, 6000);
  // A request is tried three times.
  await expect(segments.probe()).rejects.toThrow(OutageError);
  await expect(segments.probe()).rejects.toThrow("does not answer as S3 does");
  await expect(segments.read({ file: "a", offset: 0, length: 9 })).rejects.toThrow(OutageError);
  expect(sockets.size).toBe(1);
  await expect(segments.read({ file: "a", offset: 0, length: 9 })).rejects.toThrow("no answer for 6 s");
});

test.each([
  ["archive/", resolve("archive")],
  ["S3://bucket/", "s3://bucket"],
  ["s3://b//x y/z/?region=auto&endpoint=HTTP://127.0.0.1:9/", "s3://b/x y/z?endpoint=http://127.0.0.1:9&region=auto"],
])("the address %s is stored as %s", (text, stored) => {
  expect([checkArchiveAddress(text), checkArchiveAddress(stored)]).toEqual([stored, stored]);
});

test.each([
  "",
  "s3://",
  "s3:/bucket",
  "gs://bucket",
  "s3://id:hunter2@bucket",
  "s3://bucket?key=hunter2",
  "s3://bucket?endpoint=http://id:hunter2@127.0.0.1",
  "s3://bucket?endpoint=127.0.0.1:9",
  "s3://bucket?region=a/b",
  "s3://bucket/a/../b",
])("the address %j is refused", (text) => {
  expect(() => checkArchiveAddress(text)).toThrow(InputError);
  expect(() => checkArchiveAddress(text)).not.toThrow("hunter2");
});

test.each([
  ["s3://b", {}, { region: "us-east-1" }],
  ["s3://b.c", { AWS_DEFAULT_REGION: "eu-west-1" }, { region: "eu-west-1" }],
  ["s3://b?region=cn-north-1", { AWS_REGION: "eu-west-1" }, { region: "cn-north-1" }],
  [
    "s3://b",
    { AWS_ENDPOINT_URL: "http://any.test", AWS_ENDPOINT_URL_S3: "http://s3.test/" },
    { endpoint: "http://s3.test" },
  ],
  ["s3://b?endpoint=http://own.test", { AWS_ENDPOINT_URL: "http://any.test" }, { endpoint: "http://own.test" }],
])("%s with %j is at %j", (text, env, location) => {
  expect(locateBucket(parseBucketAddress(text), env)).toEqual({ region: "us-east-1", ...location });
});
