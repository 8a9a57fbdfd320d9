import { accessSync, constants, statSync } from "node:fs";
import { posix, win32 } from "node:path";
import { InputError } from "../../model/errors.js";

export interface Machine {
  platform: NodeJS.Platform;
  env: NodeJS.ProcessEnv;
  isProgram(path: string): boolean;
}

export const HOW_TO_GET_A_BROWSER =
  "Install Chromium or Chrome (on Debian, `apt install chromium`), or give its path with --browser.";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge"];
const MAC_APPLICATIONS = ["Google Chrome", "Chromium", "Microsoft Edge"];
const WINDOWS_PROGRAMS = [
  "Google/Chrome/Application/chrome.exe",
  "Chromium/Application/chrome.exe",
  "Microsoft/Edge/Application/msedge.exe",
];

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function onPath(name: string, { platform, env }: Machine): string[] {
  const paths = platform === "win32" ? win32 : posix;
  const file = platform === "win32" && !/\.exe$/i.test(name) ? `${name}.exe` : name;
  const folders = (env.PATH ?? "").split(paths.delimiter).filter(paths.isAbsolute);
  return folders.map((folder) => paths.join(folder, file));
}

function usualPlaces({ platform, env }: Machine): string[] {
  if (platform === "win32") {
    const roots = [env.LOCALAPPDATA, env.PROGRAMFILES, env["PROGRAMFILES(X86)"]];
    return WINDOWS_PROGRAMS.flatMap((program) => roots.flatMap((root) => (root ? win32.join(root, program) : [])));
  }
  if (platform !== "darwin") return [];
  return MAC_APPLICATIONS.flatMap((name) =>
    ["/", env.HOME ?? "/"].map((root) => posix.join(root, `Applications/${name}.app/Contents/MacOS/${name}`)),
  );
}

/** Windows has `Path` and `ProgramFiles`, and only the main thread finds them under any spelling. */
function withUpperCase(machine: Machine): Machine {
  if (machine.platform !== "win32") return machine;
  const variables = Object.entries(machine.env).map(([name, value]) => [name.toUpperCase(), value]);
  return { ...machine, env: Object.fromEntries(variables) };
}

/** The browser that the user named, by path or as a command; else one on PATH or in a usual place, if there is any. */
export function findBrowser(
  given?: string,
  where: Machine = { platform: process.platform, env: process.env, isProgram },
): string | undefined {
  const machine = withUpperCase(where);
  const firstOf = (paths: string[]): string | undefined => paths.find((path) => machine.isProgram(path));
  if (given === undefined) return firstOf([...NAMES.flatMap((name) => onPath(name, machine)), ...usualPlaces(machine)]);
  const paths = machine.platform === "win32" ? win32 : posix;
  const inBundle = paths.resolve(given, "Contents/MacOS", paths.basename(given, ".app"));
  const found = firstOf([...(/[\\/]/.test(given) ? [] : onPath(given, machine)), paths.resolve(given), inBundle]);
  if (found) return found;
  throw new InputError(`--browser ${given} is not a program that can be run. Give the path of Chromium or Chrome.`);
}
