// The child process runs from dist, so these tests need a build.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { constants, deflateRawSync, deflateSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { IsolatedReader, type ReaderLimits } from "./isolated.js";
import type { DocumentSource } from "./registry.js";

const BUILT = new URL("../../../dist/content/documents/isolated.js", import.meta.url).href;
const MIB = 2 ** 20;

const sourceOf = (type: DocumentSource["type"], latin1: string): DocumentSource => ({
  type,
  bytes: Buffer.from(latin1, "latin1"),
  url: "http://site.test/a",
  mediaType: "",
});
const note = (text: string): DocumentSource => sourceOf("postscript", `%!\n(${text}) show`);
const stream = (keys: string, data: string): string => `<<${keys}/Length ${data.length}>>stream\n${data}\nendstream`;

/** One page, whose contents are the first of the given objects, which are numbered from 4. */
function pdfOf(resources: string, objects: string[]): string {
  const page = `<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R/Resources<<${resources}>>>>`;
  const all = ["<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>", page, ...objects];
  return `%PDF-1.4\n${all.map((body, index) => `${index + 1} 0 obj\n${body}\nendobj\n`).join("")}trailer<</Root 1 0 R>>`;
}

/** A few kilobytes that inflate to 4 GB of spaces. */
function bomb(): string {
  const block = deflateRawSync(Buffer.alloc(16 * MIB, " "), { finishFlush: constants.Z_FULL_FLUSH });
  const inner = Buffer.concat([Buffer.from([0x78, 0x9c]), ...Array(256).fill(block), deflateRawSync("")]);
  return pdfOf("", [stream("/Filter[/FlateDecode/FlateDecode]", deflateSync(inner).toString("latin1"))]);
}

/** Forty forms, each of which draws the next one twice. */
function spinner(): string {
  const next = (number: number): string => `/XObject<</X ${number} 0 R>>`;
  const form = (resources: string, drawing: string): string =>
    stream(`/Subtype/Form/BBox[0 0 99 99]/Resources<<${resources}>>`, drawing);
  const forms = Array.from({ length: 40 }, (_, index) => form(next(index + 6), "/X Do /X Do"));
  const last = form("/Font<</F<</Subtype/Type1/BaseFont/Courier>>>>", "BT /F 9 Tf 9 9 Td (a) Tj ET");
  return pdfOf(next(5), [stream("", "/X Do"), ...forms, last]);
}

function readerWith(limits?: ReaderLimits): IsolatedReader {
  const reader = new IsolatedReader(limits);
  onTestFinished(() => reader.close());
  return reader;
}

/** A script that reads a note, prints the id of its reader's process, and goes on with `rest`. */
const script = (rest: string): string => `(async () => {
  let child;
  require("node:diagnostics_channel").subscribe("child_process", (started) => { child = started.process; });
  const reader = new (await import(${JSON.stringify(BUILT)})).IsolatedReader({ timeMs: 600000 });
  const read = (type, text) => reader.read({ type, bytes: Buffer.from(text), url: "", mediaType: "" }, "content");
  await read("postscript", "%!");
  ${rest};
  setImmediate(() => console.log(String(child.pid)));
})()`;
const SPIN = `read("pdf", ${JSON.stringify(spinner())}); await new Promise((done) => setTimeout(done, 1000))`;

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container, nobody may be there to reap an orphan.
    return !existsSync("/proc") || !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}

const expectToEnd = (printedPid: unknown): Promise<void> =>
  expect.poll(() => isRunning(Number(String(printedPid))), { timeout: 20_000 }).toBe(false);

test("reads files in order, and goes on after a damaged one", async () => {
  const reader = readerWith();
  const seen: string[] = [];
  const reads = [note("one"), sourceOf("pdf", "junk"), note("two")].map((source) =>
    reader.read(source, "content").then(
      ({ text }) => seen.push(text),
      ({ message }) => seen.push(message),
    ),
  );
  await Promise.all(reads);
  expect(seen).toEqual(["one", expect.stringMatching(/^damaged PDF/), "two"]);
});

test("a decompression bomb costs only itself", async () => {
  const reader = readerWith({ memoryBytes: 300 * MIB });
  const [first, second] = [reader.read(sourceOf("pdf", bomb()), "content"), reader.read(note("after"), "content")];
  await expect(first).rejects.toThrow("reading needs more than 300 MB of memory");
  expect((await second).text).toBe("after");
});

test("a file that spins costs only itself", async () => {
  const reader = readerWith({ timeMs: 3000 });
  await expect(reader.read(sourceOf("pdf", spinner()), "content")).rejects.toThrow("reading takes more than 3 s");
  expect((await reader.read(note("after"), "content")).text).toBe("after");
});

test("closing rejects what is under way, what waits and what comes later", async () => {
  const reader = readerWith();
  await reader.read(note("start"), "links");
  const reads = Promise.allSettled([
    reader.read(sourceOf("pdf", spinner()), "content"),
    reader.read(note(""), "links"),
  ]);
  await new Promise(setImmediate);
  await reader.close();
  expect(await reads).toMatchObject(Array(2).fill({ reason: { message: "the reader is closed" } }));
  await expect(reader.read(note(""), "links")).rejects.toThrow("closed");
});

test("an idle reader lets its parent exit, and follows it", async () => {
  const parent = spawn(process.execPath, ["-e", script("")], { timeout: 20_000 });
  const [[pid], [exitCode]] = await Promise.all([once(parent.stdout, "data"), once(parent, "exit")]);
  expect(exitCode).toBe(0);
  await expectToEnd(pid);
});

test("a spinning reader does not outlive kill -9 of its parent", async () => {
  const parent = spawn(process.execPath, ["-e", script(SPIN)], { timeout: 50_000 });
  const [pid] = await once(parent.stdout, "data");
  expect(isRunning(Number(String(pid)))).toBe(true);
  parent.kill("SIGKILL");
  await expectToEnd(pid);
});

test("works from a worker thread, and ends with it", async () => {
  const worker = new Worker(script(SPIN), { eval: true, stdout: true });
  const [pid] = await once(worker.stdout, "data");
  expect(isRunning(Number(String(pid)))).toBe(true);
  await worker.terminate();
  await expectToEnd(pid);
});
