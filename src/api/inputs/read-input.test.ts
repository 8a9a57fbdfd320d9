import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { afterAll, expect, test, vi } from "vitest";
import { readInput } from "./read-input.js";

const folder = mkdtempSync(join(tmpdir(), "dragline-input-"));
afterAll(() => rmSync(folder, { recursive: true }));

test("reads a file", async () => {
  writeFileSync(join(folder, "seeds"), "a");
  expect(await readInput(join(folder, "seeds"), "seed list")).toEqual(Buffer.from("a"));
});

test("reads stdin", async () => {
  const piped = Readable.from([Buffer.from("a"), Buffer.from("b")]) as typeof process.stdin;
  const stdin = vi.spyOn(process, "stdin", "get").mockReturnValue(piped);
  expect(await readInput("-", "seed list")).toEqual(Buffer.from("ab"));
  stdin.mockRestore();
});

test.each([
  ["a missing file", join(folder, "missing"), "there is no file"],
  ["a folder", folder, "it is a folder"],
  ["a URL", "https://a.test/seeds.txt", "Download it first"],
  ["an empty path", "", "is empty"],
])("refuses %s", async (_, path, message) => {
  await expect(readInput(path, "seed list")).rejects.toMatchObject({
    name: "InputError",
    message: expect.stringContaining(message),
  });
});

// Root and Windows can read the file whatever its mode.
test.skipIf(!process.getuid?.())("refuses a file that it may not read", async () => {
  writeFileSync(join(folder, "closed"), "a", { mode: 0 });
  await expect(readInput(join(folder, "closed"), "seed list")).rejects.toThrow("permission denied");
});
