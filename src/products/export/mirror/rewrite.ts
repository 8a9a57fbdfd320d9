// What a page, a drawing or a style sheet needs in order to work from disk.

import { isAscii } from "node:buffer";
import { posix } from "node:path";
import { Holds } from "../../../content/html/link-table.js";
import type { Specifier } from "../../../content/html/modules.js";
import { importsIn, isUrlLike, modulesOf } from "../../../content/html/modules.js";
import {
  attributeOf,
  mayHoldPictures,
  partsOf,
  type SourceAttribute,
  type StartTag,
} from "../../../content/html/references.js";
import {
  type Edit,
  type Reference,
  type Rewriting,
  referenceEdits,
  SourceText,
  SYNTAXES,
  type Syntax,
} from "../../../content/html/rewrite.js";
import { detectCharset, labelledCharset } from "../../../content/text/charset.js";
import { encodingOfBom, encodingOfLabel } from "../../../content/text/encodings.js";
import { LIMITS } from "../../../model/limits.js";
import { isHashRoute } from "../../../model/renderer.js";
import { routeAnchorOf } from "../../../url/fragment.js";
import { percentEncoded, seedPageUrl, urlKey } from "../../../url/key.js";
import { LinkResolver } from "../../../url/resolve.js";
import type { SavedFile, Targets } from "./targets.js";

/** URLs that the crawler does not follow, but that would lead nowhere from disk. */
const UNFOLLOWED = new Set([
  ...["form action", "button formaction", "input formaction", "img longdesc"],
  ...["blockquote cite", "q cite", "del cite", "ins cite"],
]);
/** A file from disk has no origin, so it fails CORS, which a check of integrity needs too. */
const BLOCKING = new Set(["integrity", "crossorigin"]);
const ABSOLUTE = /^\s*https?:\/\//i;
/** What a browser would not take as a plain path from the file's own folder. */
const NOT_A_PATH = /^[\s/]|[:?\\]|\/\/|%2f|%5c/i;

/** The reference from one file of the mirror to another. */
export function pathBetween(from: string, to: string): string {
  return encodeURI(posix.relative(`/${posix.dirname(from)}`, `/${to}`)).replace(/[?#]/g, encodeURIComponent);
}

function leadsFromTo(href: string, from: string, to: string): boolean {
  try {
    return !NOT_A_PATH.test(href) && posix.join(posix.dirname(from), decodeURIComponent(href)) === to;
  } catch {
    return false;
  }
}

/** Whether it is a link element that only names a URL, such as a canonical one, or a host to connect to. */
function isHint(tag: StartTag | undefined, holds: number): boolean {
  return holds === Holds.Relation && !/stylesheet|icon|preload/i.test((tag && attributeOf(tag, "rel")) ?? "");
}

/** Makes each reference of one file a path to what is saved, and else an absolute URL. */
class DiskLinks implements Rewriting {
  /** Whether the references so far led to a script or style sheet that may be read in this file's charset. */
  lendsCharset = false;
  /** What the references so far load from the web, as the sources of a Content-Security-Policy. */
  readonly remote = new Set<string>();
  readonly #targets: Targets;
  readonly #from: string;
  #references = 0;
  /** The latest tag that has led to a saved file. */
  #savedBy: StartTag | undefined;

  constructor(targets: Targets, from: string) {
    this.#targets = targets;
    this.#from = from;
  }

  /** Whether some references were left as they are, since the edits of all would fill the memory. */
  get isCut(): boolean {
    return this.#references > LIMITS.linksPerPage;
  }

  holds(attribute: SourceAttribute, tag: StartTag): number {
    const { name, holds } = attribute;
    if (mayHoldPictures(attribute)) return Holds.Pictures;
    return holds === Holds.Nothing && UNFOLLOWED.has(`${tag.name} ${name}`) ? Holds.Hyperlink : holds;
  }

  relink({ href, fragment, url, holds, tag }: Reference): string | undefined {
    this.#references++;
    if (this.isCut) return undefined;
    const route = isHashRoute(fragment) ? seedPageUrl(new URL(fragment, url)) : undefined;
    const find = (page: string | undefined) => (page ? this.#targets.find(urlKey(page)) : undefined);
    const target = find(route) ?? find(route && routeAnchorOf(route)?.route) ?? find(url);
    if (!target && holds !== Holds.Hyperlink && holds !== Holds.Refresh && !isHint(tag, holds)) this.#allow(url);
    // What only looked like a picture's URL may be a label.
    if (!target) return ABSOLUTE.test(href) || holds === Holds.Pictures ? undefined : url;
    this.#savedBy = tag;
    this.lendsCharset ||= target.borrowsCharset;
    // A link's own fragment wins over a redirect's (RFC 9110, section 10.2.2).
    const added = fragment ? "" : target.fragment;
    const isRight = href.trim() === "" ? this.#from === target.name : leadsFromTo(href, this.#from, target.name);
    return isRight && !added ? undefined : pathBetween(this.#from, target.name) + added;
  }

  inScript(tag: StartTag, resolver: LinkResolver): Edit[] {
    const { imports, mappings } = modulesOf(tag);
    return this.moduleEdits([...imports, ...mappings.map((mapping) => ({ ...mapping, name: mapping.href }))], resolver);
  }

  /** A module's path must begin with a dot, or it is taken for a name in an import map. */
  moduleEdits(specifiers: readonly Specifier[], resolver: LinkResolver): Edit[] {
    return specifiers.flatMap(({ name, start, end }) => {
      const url = isUrlLike(name) ? resolver.resolve(name) : undefined;
      if (!url) return [];
      const isFolder = name.endsWith("/");
      const saved = isFolder ? this.#targets.folderOf(url) : this.#targets.find(urlKey(url))?.name;
      if (!saved) this.#allow(url);
      if (saved && leadsFromTo(name, this.#from, saved)) return [];
      const path =
        saved &&
        `./${pathBetween(this.#from, saved)}${isFolder ? "/" : ""}`.replace(/^\.\/(?=\.\.\/)/, "").replace("//", "/");
      return { start, end, text: (path || url).replace(/['`$\\]/g, percentEncoded) };
    });
  }

  drops({ name }: SourceAttribute, tag: StartTag): boolean {
    if (name !== "http-equiv") return tag === this.#savedBy && BLOCKING.has(name);
    // A policy names the hosts that files may come from, and they now come from none.
    return tag.name === "meta" && attributeOf(tag, name)?.trim().toLowerCase() === "content-security-policy";
  }

  #allow(url: string): void {
    const { origin, pathname } = new URL(url);
    if (/^https?:\/\/[\w.:-]+$/.test(origin)) this.remote.add(origin + pathname.replace(/[^\w/.~%-]/g, percentEncoded));
  }
}

function removals({ attributes }: StartTag, unwanted: string): Edit[] {
  return attributes.filter(({ name }) => name === unwanted).map(({ start, end }) => ({ start, end, text: "" }));
}

/** A frame that showed is followed by its `html` and its `body`, each written as a `div`. */
const FRAME_WITH_COPY = /[^>]*><\/iframe>(?=<div[^>]*>\s*<div)/y;

/** The frame gives way to its copy, which needs no script and no other file. */
function frameEdits({ html, nameEnd }: StartTag): Edit[] {
  FRAME_WITH_COPY.lastIndex = nameEnd;
  if (!FRAME_WITH_COPY.test(html)) return [];
  return [nameEnd, FRAME_WITH_COPY.lastIndex - 1].map((end) => ({
    start: end - "iframe".length,
    end,
    text: "template",
  }));
}

/** Tabs no longer switch, so all their panels show. */
const OPEN_PANELS =
  "<style>[role=tabpanel]{display:block!important;opacity:1!important;visibility:visible!important}</style>";

/** In a rendered document the scripts have done their work, and to run again they would undo it. */
function stillingEdits(html: string): Edit[] {
  const edits: Edit[] = [];
  const head = html.indexOf("</head>");
  if (head >= 0 && html.includes('role="tabpanel"')) edits.push({ start: head, end: head, text: OPEN_PANELS });
  for (const part of partsOf(html, false)) {
    if (part.kind !== "tag") continue;
    if (part.name === "iframe") edits.push(...frameEdits(part));
    if (part.name === "link" && attributeOf(part, "rel") === "modulepreload") edits.push(...removals(part, "rel"));
    if (part.name !== "script" || /json/i.test(attributeOf(part, "type") ?? "")) continue;
    const { nameEnd } = part;
    edits.push({ start: nameEnd, end: nameEnd, text: ' type="text/plain"' }, ...removals(part, "type"));
  }
  return edits;
}

/** What may stand before a page's first `<meta>`, and would lose its effect behind it. */
const PAGE_OPENING =
  /^(?:\s*(?:<!--[\s\S]*?-->|<(?:!doctype|\?xml|(?:html|head)(?=[\s>]))(?:"[^"]*"|'[^']*'|[^"'>])*>))*/i;

/** Where a text's own label is or belongs, and what it must say. In HTML the first of several counts. */
function labelEdit({ text, charset }: SourceText, syntax: Syntax): Edit {
  if (syntax === "html") {
    const at = PAGE_OPENING.exec(text)![0].length;
    return { start: at, end: at, text: `<meta charset="${charset}">` };
  }
  const [old, label] =
    syntax === "css"
      ? [/^@charset "[^"]*";/, `@charset "${charset}";`]
      : [/^<\?xml\s[^>]*>/, `<?xml version="1.0" encoding="${charset}"?>`];
  return { start: 0, end: old.exec(text)?.[0].length ?? 0, text: label };
}

const RUNS_SCRIPTS = /<script[\s>]|<[a-z][^<>]*\son[a-z]+\s*=/i;
/** With `'self'`, the folder also works behind a server. */
const LOCAL_SOURCES = "'self' file: data: blob: 'unsafe-inline' 'unsafe-eval'";

/** Keeps a page's scripts off the web, apart from the files that its markup names and the mirror lacks. */
function policyEdits({ text }: SourceText, syntax: Syntax, { remote }: DiskLinks): Edit[] {
  if (syntax === "css" || !RUNS_SCRIPTS.test(text)) return [];
  const opening = PAGE_OPENING.exec(text)![0];
  // Only HTML implies a head, and a policy counts nowhere else.
  if (syntax === "xml" && !/<head(?:\s[^>]*)?(?<!\/)>/.test(opening)) return [];
  const policy = `default-src ${[LOCAL_SOURCES, ...remote].join(" ")}; connect-src 'self' file: data: blob:`;
  const at = opening.length || Number(text.startsWith("\ufeff"));
  return [{ start: at, end: at, text: `<meta http-equiv="Content-Security-Policy" content="${policy}"/>` }];
}

/** A script with its imports leading to the saved modules. Those are always read as UTF-8. */
export function rewrittenScript(bytes: Buffer, file: SavedFile, targets: Targets): Buffer {
  const source = new SourceText(bytes, "utf-8");
  return source.edited(
    new DiskLinks(targets, file.name).moduleEdits(importsIn(source.text), new LinkResolver(file.url)),
  );
}

export function isPlainAscii(bytes: Buffer): boolean {
  // ISO-2022-JP spells Japanese in ASCII, after an escape.
  return isAscii(bytes) && !bytes.includes(0x1b);
}

/**
 * A page, drawing or style sheet with its references rewritten. `declared` is the charset in its HTTP header. A file
 * has no header, so where that mattered, the file is made to say it itself.
 */
export function rewritten(
  bytes: Buffer,
  declared: string | undefined,
  file: SavedFile,
  targets: Targets,
  onCut: () => void,
): Buffer {
  const syntax = SYNTAXES.get(file.mediaType)!;
  const charset = detectCharset(bytes, { declared, syntax });
  const source = new SourceText(bytes, charset);
  const links = new DiskLinks(targets, file.name);
  const edits = referenceEdits(source, syntax, file.url, links);
  if (links.isCut) onCut();
  if (file.isRendered) return source.edited([...edits, ...stillingEdits(source.text)]);
  const policy = policyEdits(source, syntax, links);
  edits.unshift(...policy);

  if (encodingOfBom(bytes)) return source.edited(edits);
  if (charset.startsWith("utf-16")) {
    return Buffer.concat([Buffer.from(charset === "utf-16le" ? "fffe" : "feff", "hex"), source.edited(edits)]);
  }
  const onDisk = labelledCharset(bytes, { syntax }) ?? (syntax === "xml" ? "utf-8" : undefined);
  const matters = !isPlainAscii(bytes) || links.lendsCharset;
  // A policy may push the page's own label beyond where browsers look for it.
  const isDisplaced = syntax === "html" && policy.length > 0 && onDisk === charset;
  const needsLabel = matters && (isDisplaced || (encodingOfLabel(declared) !== undefined && onDisk !== charset));
  return source.edited(needsLabel ? [labelEdit(source, syntax), ...edits] : edits);
}
