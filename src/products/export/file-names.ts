// What a URL's file is called.
import { fingerprintOf } from "../../model/hash.js";
import { hostOf, originOf, pathOf, unescaped, withoutRoute } from "../../url/key.js";

/** In bytes of UTF-8. File systems allow 255 for a name, and Windows 260 characters for a whole path. */
const MAX_NAME_BYTES = 80;
const MAX_FOLDER_BYTES = 100;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(?=\.|$)/i;
/** Endings that say only how a page was made. */
const PAGE_ENDING = /\.(x?html?|shtml|php|aspx?|jsp|md|markdown)$/i;

/** One part of a path, safe in a shell and a link as well as on every file system. It is never hidden or `..`. */
function safeName(text: string): string {
  const plain = unescaped(text)
    .normalize("NFC")
    .replace(/[^\p{L}\p{N}\p{M}._+=@,-]+/gu, "-");
  const isShort = Buffer.byteLength(plain) <= MAX_NAME_BYTES;
  const start = isShort ? plain : Buffer.from(plain).subarray(0, MAX_NAME_BYTES).toString().replaceAll("\ufffd", "");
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
  const queryAndRoute = url.slice(originOf(url).length + path.length).replace(/^\?|#[!/?]*/g, "-");
  const name = safeName((stem || "index") + queryAndRoute);
  let folder = host;
  for (const segment of segments.filter(Boolean).map(safeName)) {
    if (Buffer.byteLength(folder + segment) >= MAX_FOLDER_BYTES) break;
    folder += `/${segment}`;
  }
  yield `${folder}/${name}${extension}`;
  const mark = fingerprintOf(url).toString(36).slice(-6);
  yield `${folder}/${name}-${mark}${extension}`;
  // Something else has the name of one of the folders.
  yield `${host}/${name}-${mark}${extension}`;
  for (let attempt = 1; ; attempt++) yield `${host}-${mark}-${attempt}${extension}`;
}

/** Equal for names that macOS or Windows would take for the same file. */
export function foldedName(name: string): string {
  return name.normalize("NFKD").toLowerCase().toUpperCase();
}

/** From disk, a browser goes by the ending alone. The first of each row is for a URL that has none of them. */
const MEDIA_TYPES: Record<string, string> = {
  html: "text/html",
  xhtml: "application/xhtml+xml",
  css: "text/css",
  "js mjs": "text/javascript application/javascript application/x-javascript application/ecmascript",
  "json map webmanifest": "application/json application/ld+json application/manifest+json",
  "xml xsl xslt xsd rss atom rdf": "text/xml application/xml application/rss+xml application/atom+xml",
  svg: "image/svg+xml",
  png: "image/png",
  "jpg jpeg": "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
  avif: "image/avif",
  bmp: "image/bmp",
  "ico cur": "image/x-icon image/vnd.microsoft.icon",
  woff2: "font/woff2 application/font-woff2",
  woff: "font/woff application/font-woff",
  ttf: "font/ttf",
  otf: "font/otf",
  mp3: "audio/mpeg",
  "ogg oga opus": "audio/ogg application/ogg",
  wav: "audio/wav audio/wave audio/x-wav",
  flac: "audio/flac",
  m4a: "audio/mp4",
  "mp4 m4v m4a mov": "video/mp4",
  webm: "video/webm audio/webm",
  "ogv ogg": "video/ogg",
  vtt: "text/vtt",
  csv: "text/csv",
  pdf: "application/pdf application/x-pdf",
  "ps eps": "application/postscript",
  wasm: "application/wasm",
};

const EXTENSIONS = new Map(
  Object.entries(MEDIA_TYPES).flatMap(([endings, types]) =>
    types.split(" ").map((type) => [type, endings.split(" ")] as const),
  ),
);

/** Endings that name the program behind a URL, or that would make a browser or a desktop act on what was plain data. */
const MISLEADING = /^(php\d?|aspx?|ashx|jsp|cgi|do|[sxm]?html?|xht|svgz?|xml|xslt?|hta|lnk|url|scf|desktop)$/;
const ARCHIVE_TYPE = /^application\/(?:x-)?(zip|gz)(?:ip)?$/;

/** The ending of a file of which nothing is known. */
export const UNKNOWN_ENDING = ".bin";

/** The ending of a URL's file, with its dot. `offered` is the name that its server gave it. */
export function extensionFor(url: string, mediaType: string, offered = ""): string {
  const endings = [offered, pathOf(withoutRoute(url))].map(
    (name) => /[^/]\.([a-z\d]{1,12})$/i.exec(name)?.[1]?.toLowerCase() ?? "",
  );
  const fitting = EXTENSIONS.get(mediaType);
  const own = endings.find((each) => fitting?.includes(each) ?? (/[a-z]/.test(each) && !MISLEADING.test(each)));
  const ending = own ?? fitting?.[0] ?? ARCHIVE_TYPE.exec(mediaType)?.[1] ?? (mediaType.startsWith("text/") && "txt");
  return ending ? `.${ending}` : UNKNOWN_ENDING;
}
