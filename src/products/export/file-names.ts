import { fingerprintOf } from "../../model/hash.js";
import { hostOf, originOf, pathOf, unescaped, withoutRoute } from "../../url/key.js";

/** In bytes of UTF-8. File systems allow 255 for a name, and Windows 260 characters for a whole path. */
const LONGEST_NAME = 80;
const LONGEST_FOLDERS = 100;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(?=\.|$)/i;
/** Endings that say only how a page was made. */
const PAGE_ENDING = /\.(x?html?|shtml|php|aspx?|jsp|md|markdown)$/i;

/** One part of a path, safe in a shell and a link as well as on every file system. It is never hidden or `..`. */
function safeName(text: string): string {
  const plain = unescaped(text)
    .normalize("NFC")
    .replace(/[^\p{L}\p{N}\p{M}._+=@,-]+/gu, "-");
  const start = Buffer.from(plain).subarray(0, LONGEST_NAME).toString().replaceAll("\ufffd", "");
  return start.replace(/^[.-]+|[.-]+$/g, "").replace(WINDOWS_DEVICE, "$1_") || "_";
}

/**
 * Relative paths for a URL's file, without end, the most readable first: `example.com/docs/intro.md`.
 * `extension` includes its dot.
 */
export function* fileNamesFor(url: string, extension: string): Iterable<string> {
  const host = safeName(hostOf(originOf(url)).replace(/:(\d+)$/, "_$1"));
  const path = pathOf(withoutRoute(url));
  const segments = path.split("/");
  const last = segments.pop()!;
  const stem = last.toLowerCase().endsWith(extension)
    ? last.slice(0, -extension.length)
    : last.replace(PAGE_ENDING, "");
  const queryAndRoute = url.slice(originOf(url).length + path.length).replace(/^\?|#[!/]*/g, "-");
  const name = safeName((stem || "index") + queryAndRoute);
  let folder = host;
  for (const segment of segments.filter(Boolean).map(safeName)) {
    if (Buffer.byteLength(folder + segment) >= LONGEST_FOLDERS) break;
    folder += `/${segment}`;
  }
  const mark = fingerprintOf(url).toString(36).slice(-6);
  yield `${folder}/${name}${extension}`;
  yield `${folder}/${name}-${mark}${extension}`;
  // Something else has the name of one of the folders.
  yield `${host}/${name}-${mark}${extension}`;
  for (let attempt = 1; ; attempt++) yield `${host}-${mark}-${attempt}${extension}`;
}

/** Equal for names that macOS or Windows would take for the same file. */
export function foldedName(name: string): string {
  return name.normalize("NFKD").toLowerCase().toUpperCase();
}

/** Whether a name that was read from a manifest stays inside its folder on every system. */
export function staysInside(name: string): boolean {
  return name.split("/").every((part) => part !== "" && !part.startsWith(".") && !/[\\:\0]/.test(part));
}
