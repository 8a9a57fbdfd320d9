import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { program } from "../../test/support/programs.js";
import { faultyProxy, S3 } from "../../test/support/s3.js";
import { collect, tempFolder } from "../../test/support/workspace.js";
import { InputError, OutageError } from "../model/errors.js";
import { checkArchiveAddress, locateBucket, parseBucketAddress } from "./address.js";
import { BucketSegments } from "./bucket-segments.js";
import { capture } from "./capture.js";
import { joinOldFiles, joinPieces } from "./joining.js";
import { pieceName } from "./layout.js";
import { readBytes, readResponse } from "./reader.js";
import { warcinfoRecord } from "./records.js";
import { scan } from "./scan.js";
import { FileSeries, SegmentWriter } from "./segment-writer.js";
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
  vi.stubEnv("AWS_EC2_METADATA_DISABLED", "true");
};
afterEach(() => vi.unstubAllEnvs());

/** The same archive, for a process that is killed before its nth change. A removal is one for each name. */
function mortal(segments, steps) {
  const step = () => {
    if (steps-- <= 0) throw new Error("killed");
  };
  const changes = {
    async put(name, content) {
      step();
      await segments.put(name, content);
    },
    async move(name, to) {
      step();
      await segments.move(name, to);
    },
    async remove(names) {
      for (const name of names) {
        step();
        await segments.remove([name]);
      }
    },
  };
  return new Proxy(segments, { get: (_, name) => changes[name] ?? segments[name].bind(segments) });
}

async function typesIn(segments, file) {
  const bytes = await segments.read({ file, offset: 0, length: 1e6 });
  return (await collect(scan(file, [bytes]))).map(({ field }) => field("WARC-Type")).join();
}

/** Three committed pieces of one file, and a fourth. */
async function inPieces(segments, folder) {
  const writer = new SegmentWriter(segments, new FileSeries(folder), {}, tempFolder());
  const [positions, lengths] = [[], []];
  for (const text of ["a", "b", "c", "uncommitted"]) {
    positions.push(await append(writer, Buffer.from(text)));
    lengths.push(...(await writer.sync()).values());
  }
  return { file: positions[0].file, length: lengths[2], positions: positions.slice(0, 3) };
}

/** Three files as format 1 wrote them. */
async function ofFormatOne(segments, folder) {
  const [positions, lengths] = [[], new Map()];
  for (const [name, text] of Object.entries({ "1-1": "a", "1-10": "b", "2-1": "c" })) {
    const [file, info] = [`${folder}${name}.warc.gz`, warcinfoRecord(name, {})];
    const put = async (response, request) => {
      await segments.put(file, Buffer.concat([info, response, request]));
      lengths.set(file, info.length + response.length + request.length);
      return { file, offset: info.length, length: response.length };
    };
    positions.push(await append({ append: put }, Buffer.from(text)));
  }
  const filesAfter = async (after) => new Map([...lengths].filter(([file]) => file > after));
  return { positions, join: (by) => joinOldFiles(by, folder, filesAfter, new AbortController().signal) };
}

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

  test("a piece can be read, also when it outgrows memory and one request", async () => {
    const [{ address }, spool] = [place(), join(tempFolder(), "spool")];
    const segments = await openSegments(address);
    await segments.probe();
    const writer = new SegmentWriter(segments, new FileSeries("run/"), { software: "test" }, spool);
    expect(await writer.sync()).toEqual(new Map());
    const bodies = [10, 9_000_000, 20, 1_500_000, 30].map((size) => randomBytes(size));
    const file = join(tempFolder(), "body");
    writeFileSync(file, bodies[3]);
    const positions = [];
    for (const body of bodies.with(3, { file, length: 1_500_000 })) positions.push(await append(writer, body));
    expect(readdirSync(spool)).toHaveLength(1);
    const [[name, length], ...others] = await writer.sync();
    expect([name, others, readdirSync(spool), existsSync(`${file}.gz`)]).toEqual([positions[0].file, [], [], false]);
    for (const [at, body] of bodies.entries()) expect((await bodyAt(address, positions[at])).equals(body)).toBe(true);
    const whole = gunzipSync(await buffer(readBytes(address, { file: name, offset: 0, length }))).toString("latin1");
    expect(whole.match(/(?<=^WARC-Type: )\w+/gm).join()).toBe(`warcinfo${",response,request".repeat(5)}`);

    await append(writer, bodies[1]);
    await writer.close();
    expect([await writer.sync(), readdirSync(spool), await namesIn(segments)]).toEqual([
      new Map(),
      [],
      [pieceName({ file: name, offset: 0, length })],
    ]);
  });

  const textsAt = async (address, positions) => (await Promise.all(positions.map((at) => bodyAt(address, at)))).join();

  test("a join may be killed at any step, and every address holds", async () => {
    const { address } = place();
    const segments = await openSegments(address);
    await segments.probe();
    for (let steps = 0; steps < 5; steps++) {
      const { file, length, positions } = await inPieces(segments, `w${steps}/`);
      const old = await ofFormatOne(segments, `old${steps}/`);
      const all = [...positions, ...old.positions];
      // Now the reader knows the places that are about to go.
      expect(await textsAt(address, all)).toBe("a,b,c,a,b,c");
      await expect(joinPieces(mortal(segments, steps), file, length)).rejects.toThrow("killed");
      if (steps < 4) await expect(old.join(mortal(segments, steps))).rejects.toThrow("killed");
      expect(await textsAt(address, all)).toBe("a,b,c,a,b,c");

      expect(await joinPieces(segments, file, length)).toBe(true);
      await old.join(segments);
      expect(await textsAt(address, all)).toBe("a,b,c,a,b,c");
      const bundle = `old${steps}/joined_1-1.warc.gz`;
      expect([await namesIn(segments, `w${steps}/`), await namesIn(segments, `old${steps}/`)]).toEqual([
        [file],
        [bundle],
      ]);
      expect(await namesIn(segments, `set-aside/w${steps}/`)).toHaveLength(1);
      expect(await typesIn(segments, file)).toBe(`warcinfo${",response,request".repeat(3)}`);
      expect(await typesIn(segments, bundle)).toBe(`warcinfo${",warcinfo,response,request".repeat(3)}`);
    }
  });

  test("readers and a second joiner go on beside a join", async () => {
    const { address } = place();
    const segments = await openSegments(address);
    await segments.probe();
    const [{ file, length, positions }, old] = [await inPieces(segments, "w/"), await ofFormatOne(segments, "old/")];
    let isOver = false;
    const join = () => Promise.all([joinPieces(segments, file, length), old.join(segments)]);
    const joins = Promise.allSettled([join(), join()])
      .then(join)
      .finally(() => (isOver = true));
    while (!isOver) expect(await textsAt(address, [...positions, ...old.positions])).toBe("a,b,c,a,b,c");
    await joins;
    expect([await namesIn(segments, "w/"), await namesIn(segments, "old/")]).toEqual([
      [file],
      ["old/joined_1-1.warc.gz"],
    ]);
  });

  test("what is missing is not papered over by a join", async () => {
    const { address } = place();
    const segments = await openSegments(address);
    await segments.probe();
    const [{ file, length, positions }, old] = [await inPieces(segments, "w/"), await ofFormatOne(segments, "old/")];
    await segments.remove([(await namesIn(segments, "w/"))[1], old.positions[0].file]);
    expect(await joinPieces(segments, file, length)).toBe(false);
    await old.join(segments);
    expect(await namesIn(segments, "old/")).toEqual(["old/joined_1-10.warc.gz"]);
    expect(await textsAt(address, [positions[0], positions[2], ...old.positions.slice(1)])).toBe("a,c,b,c");
    for (const lost of [positions[1], old.positions[0]]) await expect(bodyAt(address, lost)).rejects.toThrow("repair");
  });

  test("an outage loses nothing, and no name gets a second content", async () => {
    const { address, takeAway, bringBack } = place();
    const segments = await openSegments(address);
    await segments.probe();
    const writer = new SegmentWriter(segments, new FileSeries("w/"), {}, tempFolder());
    const positions = [await append(writer, Buffer.from("before"))];
    await writer.sync();
    await takeAway();
    for (const text of ["during", "later"]) {
      positions.push(await append(writer, Buffer.from(text)));
      await expect(writer.sync()).rejects.toThrow(OutageError);
    }
    await expect(bodyAt(address, positions[0])).rejects.toThrow(OutageError);
    await bringBack();
    expect([...(await writer.sync()).keys()]).toEqual([positions[0].file]);
    expect(await namesIn(segments)).toHaveLength(3);
    expect((await Promise.all(positions.map((at) => bodyAt(address, at)))).join()).toBe("before,during,later");
  });
}

describe("a shared folder", () => {
  behavesAsSegments(() => {
    const address = join(tempFolder(), "archive");
    const away = `${address}.away`;
    return { address, takeAway: () => renameSync(address, away), bringBack: () => renameSync(away, address) };
  });

  test("a worker's file outlasts its writers, and takes no more after ten minutes", async () => {
    const [segments, files] = [await openSegments(tempFolder()), new FileSeries("w/")];
    const write = async () => {
      const writer = new SegmentWriter(segments, files, {}, tempFolder());
      await append(writer, Buffer.from("a"));
      const [grown] = await writer.sync();
      await writer.close();
      return grown;
    };
    const [first, second] = [await write(), await write()];
    expect([second[0], files.closed.size]).toEqual([first[0], 0]);
    vi.setSystemTime(Date.now() + 600_000);
    onTestFinished(() => void vi.useRealTimers());
    expect((await write())[0]).not.toBe(first[0]);
    expect([...files.closed]).toEqual([second]);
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

  async function behindProxy() {
    const proxy = await faultyProxy(s3);
    onTestFinished(proxy.close);
    return { proxy, segments: await openSegments(proxy.archive) };
  }

  test("a reader waits out a spell of SlowDown, and bodies that break off", async () => {
    const { proxy, segments } = await behindProxy();
    const body = randomBytes(100_000);
    const position = await append(
      {
        append: async (record) =>
          segments.put("a", record).then(() => ({ file: "a", offset: 0, length: record.length })),
      },
      body,
    );
    const faults = [...Array(7).fill([503, "SlowDown"]), "cut", "cut"];
    proxy.faultOf = () => faults.shift();
    expect([(await bodyAt(proxy.archive, position)).equals(body), proxy.faults]).toEqual([true, 9]);
    proxy.faultOf = () => [503, "SlowDown"];
    await expect(segments.patient(AbortSignal.abort()).read(position)).rejects.toThrow("503 SlowDown");
  });

  test("a large body goes in parts, and none is left behind", async () => {
    const { proxy, segments } = await behindProxy();
    const block = randomBytes(3_000_000);
    async function* content(end = () => {}) {
      yield* [block, block, block, block, block, block];
      end();
    }
    const sizes = [];
    proxy.faultOf = ({ method, headers }) =>
      method === "PUT" && sizes.push(Number(headers["content-length"])) === 2 ? [500, "InternalError"] : undefined;
    await segments.put("w/large", content());
    expect(sizes).toEqual([2 ** 23, 2 ** 23, 2 ** 23, 18_000_000 - 2 ** 24]);
    expect((await segments.read({ file: "w/large", offset: 6_000_000, length: 3_000_000 })).equals(block)).toBe(true);

    const fail = () => expect.fail("the source has failed");
    await expect(segments.put("w/failed", content(fail))).rejects.toThrow("the source has failed");
    expect(await s3.uploads()).toEqual([]);
    // As after a kill, nobody aborts it.
    proxy.faultOf = ({ method }) => (method === "DELETE" ? [403, "AccessDenied"] : undefined);
    await expect(segments.put("w/killed", content(fail))).rejects.toThrow("the source has failed");
    proxy.faultOf = () => undefined;
    await segments.abortPuts("other/");
    expect(await s3.uploads()).toHaveLength(1);
    await segments.abortPuts("w/");
    expect([await s3.uploads(), await namesIn(segments)]).toEqual([[], ["w/large"]]);
  });

  test.each(["file", "process"])("keys from a %s are renewed when they have run out", async (source) => {
    const [file, keys] = [join(tempFolder(), "credentials"), join(tempFolder(), "keys.json")];
    const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret } = s3.env;
    const issue = (name) => {
      const own = `aws_access_key_id = ${name}\naws_secret_access_key = ${secret}`;
      writeFileSync(file, `[default]\n${source === "file" ? own : `credential_process = cat ${keys}`}\n`);
      writeFileSync(keys, JSON.stringify({ Version: 1, AccessKeyId: name, SecretAccessKey: secret }));
    };
    issue(id);
    useKeys({ AWS_ACCESS_KEY_ID: "", AWS_SECRET_ACCESS_KEY: "", AWS_SHARED_CREDENTIALS_FILE: file });
    const { proxy, segments } = await behindProxy();
    await segments.put("a", Buffer.from("a"));

    const used = [];
    proxy.faultOf = ({ headers }) =>
      used.push(/Credential=([^/]+)/.exec(headers.authorization)[1]) && [400, "ExpiredToken"];
    issue("stale");
    await expect(segments.put("b", Buffer.from("b"))).rejects.toThrow(OutageError);
    expect([used[0], used.at(-1)]).toEqual([id, "stale"]);
    proxy.faultOf = ({ headers }) => (headers.authorization.includes("=stale/") ? [400, "ExpiredToken"] : undefined);
    issue(id);
    await segments.put("b", Buffer.from("b"));
    expect(await namesIn(segments)).toEqual(["a", "b"]);
  });

  behavesAsSegments(() => ({ address: s3.archive(), takeAway: () => s3.crash(), bringBack: () => s3.resume() }));

  // Last, since the server is left frozen.
  test("a server that falls silent is an outage", async () => {
    const segments = BucketSegments.at(s3.archive(), 300);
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
  const segments = BucketSegments.at(`s3://bucket?endpoint=http://127.0.0.1:${server.address().port}`, 6000);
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
