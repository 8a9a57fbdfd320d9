import { LinkFlag } from "../../model/links.js";
import * as attributeTable from "./attributes.js";
import * as elementTable from "./elements.js";
import * as sinks from "./text-sink.js";
import type { Tokenizer } from "./tokenizer.js";

/**
 * `empty`: the page is plainly waiting for its scripts. `sparse`: they may well add to it. `possible`: it looks whole,
 * but has room for more, and only a sample can tell.
 */
export type Shell = "empty" | "sparse" | "possible";

/** An element that has shown next to nothing since it opened. */
interface Container {
  depth: number;
  start: number;
  /** The bounds of its id, or of its name if it is a custom element. */
  nameStart: number;
  nameEnd: number;
  /** The id of a section with text names that text. */
  isSection: boolean;
  textBefore: number;
  linksBefore: number;
}

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Attribute } = attributeTable;
const { Tag } = elementTable;
const { Zone } = sinks;

/** All in bytes of text. */
const PLACEHOLDER = 40;
const BLANK = 24;
const BRIEF = 200;
const SPARSE = 1500;
/** A page with fewer links has no menu, unless a script makes one. */
const MENU_LINKS = 8;
const MAX_KEPT = 32;
const SCRIPT_READ = 1 << 16;

const APPLICATION =
  /^(_*(root|app|next|nuxt|gatsby|docusaurus|svelte|spa|mount|redoc|outlet)|(main|page)?[-_]?(content|view)|main|(react|vue|ember|elm|ng|q|app|swagger|router)[-_]?(root|app|ui|container|view|outlet)|[\w-]+-app)$/i;
/** What these hold as they are sent is often a template or a plea. */
const TEMPLATED = /^(root|app|app-root)$/;
/** The start tag of an empty element that is meant to hold something, as a spacer or an icon is not. */
const HOLDER =
  /^<(tbody|nav)\b|^<[ou]l>|\bclass=(["']([^"']*\s)?)?(js-[\w-]+|app|root|content|list|items|results|products|posts|comments|reviews|related|feed|grid|menu|more|sentinel)["'\s>]/i;
const FOR_A_QUERY = /search|result/i;
export const WAITING: RegExp = /loading|please wait|laden|chargement|cargando|carregando|загрузка|加载|読み込み/i;
const PLEA =
  /(enable|activate|turn on|requires?|needs?|without)\W+(\w+\W+){0,2}javascript|javascript (is )?(required|enabled|needed)/i;
const BUILDS =
  /document\.write|innerHTML|insertAdjacentHTML|attachShadow|\.(append|appendChild|replaceChildren|html|load|getJSON|ajax|render|mount)\(|\bfetch\(|XMLHttpRequest/;
const LEAVES = /\blocation(\.href)?\s*=[^=]|\blocation\.(replace|assign|reload)\(/;
const RUNS = /^$|^module$|(java|ecma)script$/;
const RUNS_ON_LOAD = /<body\s[^<>]*\bonload\s*=/i;

/** Whether a text ends in two dots, or in the last bytes of an ellipsis. */
function trailsOff(bytes: Buffer, end: number): boolean {
  const last = bytes[end - 1];
  return (last === 0x2e && bytes[end - 2] === 0x2e) || (last === 0xa6 && bytes[end - 2] === 0x80);
}

/** Gathers, during a scan, the signs that a page is built by its scripts. It keeps offsets, and reads them only at the end. */
export class ShellSigns {
  /** The length of all visible text but that of `noscript`, roughly. */
  textBytes = 0;
  /** The depth of the innermost container that may yet turn out to be empty, or 0. */
  watchedDepth = 0;
  private readonly token: Tokenizer;
  private readonly watched: Container[] = [];
  private readonly mounts: string[] = [];
  private readonly scripts: [start: number, end: number][] = [];
  /** The start tags of elements with nothing at all in them, and the latest that may be one. */
  private readonly hollows: [start: number, end: number][] = [];
  private lastStart = 0;
  private lastEnd = 0;
  private hasScripts = false;
  private loadsScripts = false;
  private hasBriefApplication = false;
  /** Outside the boilerplate: all text, that outside links, and that of the main content. */
  private ownBytes = 0;
  private proseBytes = 0;
  private mainBytes = 0;
  private hasMain = false;
  private fallback = "";
  private saysLoading = false;
  private asksForQuery = false;
  private refreshes = false;

  constructor(token: Tokenizer) {
    this.token = token;
  }

  /** Takes a run of text, without the white space before it. */
  text(start: number, end: number, zone: number): void {
    const { bytes } = this.token;
    const length = end - start;
    this.textBytes += length;
    if (zone & Zone.Boilerplate) return;
    if (length <= PLACEHOLDER && length > 3 && trailsOff(bytes, end))
      this.saysLoading ||= WAITING.test(bytes.toString("utf8", start, end));
    this.ownBytes += length;
    if (zone & Zone.Anchor) return;
    this.proseBytes += length;
    if (zone & Zone.Main) this.mainBytes += length;
  }

  fallbackText(start: number, end: number): void {
    if (this.fallback.length < SPARSE)
      this.fallback += this.token.bytes.toString("latin1", start, Math.min(end, start + SPARSE));
  }

  /** Takes the current start tag, of a container or an unlisted element that is open at `depth`. */
  open(zone: number, depth: number, links: number): void {
    const { token } = this;
    const { tag } = token;
    const isCustom = tag >= Tag.FirstUnlisted;
    if (isCustom && !this.hasHyphen()) return;
    this.lastStart = token.start;
    this.lastEnd = token.end;
    if (zone & Zone.Boilerplate) return;
    if (zone & Zone.Main) this.hasMain = true;
    const hasId = !isCustom && token.has(Attribute.Id);
    if (!hasId && !isCustom && tag !== Tag.Main) return;
    this.watchedDepth = depth;
    this.watched.push({
      depth,
      start: token.end,
      nameStart: hasId ? token.valueStarts[Attribute.Id]! : token.start + 1,
      nameEnd: hasId ? token.valueEnds[Attribute.Id]! : token.nameEnd,
      isSection: tag === Tag.Section,
      textBefore: this.textBytes,
      linksBefore: links,
    });
  }

  /** Takes the current end tag. */
  end(): void {
    if (this.token.start === this.lastEnd && this.hollows.length < MAX_KEPT)
      this.hollows.push([this.lastStart, this.lastEnd]);
  }

  /** For when the stack of open elements has fallen below `watchedDepth`. */
  close(depth: number, links: number): void {
    const { bytes, start: end } = this.token;
    for (; this.watchedDepth > depth; this.watchedDepth = this.watched.at(-1)?.depth ?? 0) {
      const { start, nameStart, nameEnd, isSection, textBefore, linksBefore } = this.watched.pop()!;
      const text = this.textBytes - textBefore;
      // One link is allowed for a spinner or a logo.
      if (text > BRIEF || links > linksBefore + 1) continue;
      const name = bytes.toString("latin1", nameStart, nameEnd);
      this.hasBriefApplication ||= !isSection && TEMPLATED.test(name);
      if (text > PLACEHOLDER) continue;
      const isWaiting = text > 0 && WAITING.test(bytes.toString("utf8", start, Math.min(end, start + SPARSE)));
      this.saysLoading ||= isWaiting;
      if ((text === 0 || isWaiting) && this.mounts.length < MAX_KEPT) this.mounts.push(name);
    }
  }

  /** Takes the current start tag, of an input or a meta element. */
  metadata(zone: number): void {
    const { token } = this;
    if (token.tag === Tag.Meta) this.refreshes ||= token.keyword(Attribute.HttpEquiv) === "refresh";
    else if (token.tag === Tag.Input && zone === Zone.Main)
      this.asksForQuery ||= /^(text|search|)$/.test(token.keyword(Attribute.Type));
  }

  /** The current token is the script's start tag, and its text lies between the offsets. */
  script(start: number, end: number): void {
    if (this.token.has(Attribute.Type) && !RUNS.test(this.token.keyword(Attribute.Type))) return;
    this.hasScripts = true;
    this.loadsScripts ||= this.token.has(Attribute.Src);
    if (end > start && this.scripts.length < MAX_KEPT) this.scripts.push([start, end]);
  }

  /** `links` holds the `LinkFlag` bits of the page's links. */
  verdict(links: readonly number[]): Shell | undefined {
    const isBlank = this.ownBytes < BLANK;
    if (!this.hasScripts && !(isBlank && RUNS_ON_LOAD.test(this.source([0, this.token.bytes.length]))))
      return undefined;
    if (this.mounts.some((name) => APPLICATION.test(name))) return "empty";
    // A refresh is the page's own way to get on without scripts.
    if (this.refreshes) return undefined;
    if (isBlank) return "empty";
    // What the scripts of a search page would add depends on a query that nobody has typed.
    const mounts = this.mounts.filter((name) => !(this.asksForQuery && FOR_A_QUERY.test(name)));
    if (this.asksForQuery && mounts.length === 0) return undefined;
    const isSparse = (this.hasMain ? this.mainBytes : this.proseBytes) < SPARSE;
    if (this.saysLoading || (isSparse && (mounts.length > 0 || PLEA.test(this.fallback)))) return "sparse";
    const working = this.scripts
      .map((span) => this.source(span))
      .filter((code) => BUILDS.test(code) || LEAVES.test(code));
    if (working.some((code) => isSparse || mounts.some((name) => name !== "" && code.includes(name)))) return "sparse";
    return working.length > 0 || (this.loadsScripts && this.hasRoom(links)) ? "possible" : undefined;
  }

  private hasRoom(links: readonly number[]): boolean {
    let followed = 0;
    const hasMenu = links.some((flags) => flags & LinkFlag.Link && ++followed === MENU_LINKS);
    if (!hasMenu || this.mounts.length > 0 || this.hasBriefApplication) return true;
    return this.hollows.some((span) => HOLDER.test(this.source(span)));
  }

  private source([start, end]: [number, number]): string {
    return this.token.bytes.toString("latin1", start, Math.min(end, start + SCRIPT_READ));
  }

  private hasHyphen(): boolean {
    const { bytes, start, nameEnd } = this.token;
    for (let at = start + 2; at < nameEnd; at++) if (bytes[at] === 0x2d) return true;
    return false;
  }
}
