import { pathOf, withoutRoute } from "../../../url/key.js";

/** From disk, a browser goes by the ending alone. The first of each row is for a URL that has none of them. */
const ROWS: Record<string, string> = {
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
  Object.entries(ROWS).flatMap(([endings, types]) =>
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
