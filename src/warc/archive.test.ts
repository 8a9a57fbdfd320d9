import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { collect, tempFolder } from "../../test/support/workspace.js";
import { capture } from "./capture.js";
import { warcFilesIn } from "./files.js";
import { compareLengths, cutBack } from "./leftovers.js";
import { readBytes, readResponse } from "./reader.js";
import { wholeRecords } from "./salvage.js";
import { WarcWriter } from "./writer.js";

function writerIn(folder, taken = [], rollAt = undefined) {
  const writer = new WarcWriter(folder, taken, { software: "test" }, rollAt);
  onTestFinished(() => writer.close());
  return writer;
}

async function append(writer, body, compressible = false) {
  const response = {
    url: "http://a.test/",
    requestHead: "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n",
    responseHead: "HTTP/1.1 200 OK\r\nVary: a\r\nvary: é\r\n\r\n",
    startedAt: 0,
    body,
  };
  const records = await capture(response, compressible);
  return writer.append(records.response, records.request);
}

const bodyAt = async (folder, position) => buffer((await readResponse(folder, position)).body);
const typesIn = (path) =>
  gunzipSync(readFileSync(path))
    .toString("latin1")
    .match(/(?<=^WARC-Type: )\w+/gm);

test.each([0, 1, 65_535, 3_000_000])("a body of %i bytes is read back, however it was written", async (size) => {
  const folder = tempFolder();
  const writer = writerIn(folder);
  const body = randomBytes(size).fill("\r\n\r\n", 0, Math.min(size, 8));
  const file = join(tempFolder(), "spooled");
  writeFileSync(file, body);
  const positions = [
    await append(writer, body),
    await append(writer, { file, length: size }),
    await append(writer, body, true),
  ];
  await writer.sync();
  for (const position of positions) expect((await bodyAt(folder, position)).equals(body)).toBe(true);
  expect((await readResponse(folder, positions[0])).headers).toEqual(new Map([["vary", ["a", "é"]]]));
  expect(existsSync(`${file}.gz`)).toBe(false);
});

test("rolls between exchanges, and reports the length of every file that grew", async () => {
  const folder = tempFolder();
  const writer = writerIn(folder, [], 15_000);
  for (let count = 0; count < 6; count++) await append(writer, randomBytes(10_000));
  const lengths = await writer.sync();
  expect([...lengths.keys()]).toEqual(warcFilesIn(folder));
  expect(lengths.size).toBe(3);
  for (const [name, length] of lengths) {
    expect(statSync(join(folder, name)).size).toBe(length);
    expect(typesIn(join(folder, name))).toEqual(["warcinfo", "response", "request", "response", "request"]);
  }
  expect((await writer.sync()).size).toBe(0);
});

test("the next writer cuts off what was not committed, and touches no other file", async () => {
  const folder = tempFolder();
  const first = writerIn(folder, [], 15_000);
  const kept = await append(first, Buffer.from("kept"));
  const committed = await first.sync();
  first.onCommitted(committed);
  for (let count = 0; count < 3; count++) await append(first, randomBytes(10_000));
  await first.sync();
  await first.close();
  writeFileSync(join(folder, "mine.warc.gz"), "mine");

  await cutBack(folder, await compareLengths(folder, committed));
  const second = writerIn(folder, committed.keys());
  expect(readdirSync(folder).sort()).toEqual([kept.file, "mine.warc.gz"]);
  expect(typesIn(join(folder, kept.file))).toEqual(["warcinfo", "response", "request"]);
  const added = await append(second, Buffer.from("added"));
  await second.sync();
  expect(`${await bodyAt(folder, kept)} ${await bodyAt(folder, added)}`).toBe("kept added");
});

test.each([100, 2_000_000])("a short or missing file is named, with a record of %i bytes", async (size) => {
  const folder = tempFolder();
  const writer = writerIn(folder);
  const position = await append(writer, randomBytes(size));
  const committed = await writer.sync();
  await writer.close();
  truncateSync(join(folder, position.file), position.offset + position.length - 50);
  await expect(bodyAt(folder, position)).rejects.toThrow(/00001.warc.gz cannot be read/);
  expect((await compareLengths(folder, committed)).conflicts[0].message).toMatch(/has [\d,]+ of its [\d,]+ bytes/);
  rmSync(join(folder, position.file));
  await expect(bodyAt(folder, position)).rejects.toThrow(/00001.warc.gz is missing/);
});

test("what was committed is no debris to a database that is even one commit behind", async () => {
  const folder = tempFolder();
  const writer = writerIn(folder);
  const commits = [new Map()];
  for (const body of ["one", "two"]) {
    await append(writer, Buffer.from(body));
    commits.push(await writer.sync());
    writer.onCommitted(commits.at(-1));
  }
  for (const older of commits.slice(0, -1))
    expect(await compareLengths(folder, older)).toMatchObject({ debris: [], conflicts: [{ kind: "unknown" }] });
});

test("the records in a damaged record's body are not taken for the file's own", async () => {
  const [inner, folder] = [tempFolder(), tempFolder()];
  const [first, second] = [writerIn(inner), writerIn(folder)];
  const { file } = await append(first, Buffer.from("downloaded"));
  await first.sync();
  const outer = await append(second, readFileSync(join(inner, file)));
  const next = await append(second, Buffer.from("next"));
  await second.sync();
  const bytes = readFileSync(join(folder, file));
  bytes[outer.offset + outer.length - 6] ^= 1;
  writeFileSync(join(folder, file), bytes);
  const offsets = (await collect(wholeRecords(folder, file))).map(({ offset }) => offset);
  expect(offsets).toEqual([0, outer.offset + outer.length, next.offset, next.offset + next.length]);
});

test("any range of a file is read as it is stored", async () => {
  const folder = tempFolder();
  const bytes = randomBytes(2_500_000);
  writeFileSync(join(folder, "a"), bytes);
  const range = (offset, length) => buffer(readBytes(folder, { file: "a", offset, length }));
  expect((await range(7, 2_400_000)).equals(bytes.subarray(7, 2_400_007))).toBe(true);
  expect(await range(7, 0)).toHaveLength(0);
  await expect(range(2_499_999, 3)).rejects.toThrow(/ends 2 bytes early/);
});
