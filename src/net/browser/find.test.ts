import { expect, test } from "vitest";
import { InputError } from "../../model/errors.js";
import { findBrowser, type Machine } from "./find.js";

const ENV = {
  linux: { PATH: ".:/bin:/opt/bin" },
  darwin: { PATH: "/bin", HOME: "/Users/a" },
  // As a thread sees them.
  win32: { Path: "C:\\bin;D:\\bin", ProgramFiles: "C:\\Program Files" },
};

function machine(platform: keyof typeof ENV, ...programs: string[]): Machine {
  return { platform, env: ENV[platform], isProgram: (path) => programs.includes(path) };
}

test.each([
  ["linux", undefined, "/opt/bin/google-chrome"],
  ["linux", "brave", "/bin/brave"],
  ["linux", "/x/browser", "/x/browser"],
  ["darwin", undefined, "/Users/a/Applications/Chromium.app/Contents/MacOS/Chromium"],
  ["darwin", "/x/Brave Browser.app", "/x/Brave Browser.app/Contents/MacOS/Brave Browser"],
  ["win32", undefined, "D:\\bin\\chrome.exe"],
  ["win32", undefined, "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe"],
] as const)("on %s, given %s, it finds %s", (platform, given, path) => {
  expect(findBrowser(given, machine(platform, path))).toBe(path);
});

test("the working folder is not searched", () => {
  expect(findBrowser(undefined, machine("linux", "chromium"))).toBeUndefined();
});

test("a wrong path is an error, even with a browser on PATH", () => {
  expect(() => findBrowser("/x/none", machine("linux", "/bin/chromium"))).toThrow(InputError);
  expect(() => findBrowser(".")).toThrow("--browser . is not a program");
});
