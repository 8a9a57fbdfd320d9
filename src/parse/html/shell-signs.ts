import * as attributeTable from "./attributes.js";
import * as bytesOf from "./bytes.js";
import * as elementTable from "./elements.js";
import * as sinks from "./text-sink.js";
import type { Tokenizer } from "./tokenizer.js";

/** `empty`: the page is plainly waiting for its scripts. `sparse`: they may well add to it. */
export type Shell = "empty" | "sparse";

/** An element that has shown next to nothing since it opened. */
interface Container {
  depth: number;
  start: number;
  /** The bounds of its id, or of its name if it is a custom element. */
  nameStart: number;
  nameEnd: number;
  textBefore: number;
  linksBefore: number;
}

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Attribute } = attributeTable;
const { skipSpace } = bytesOf;
const { Tag } = elementTable;
const { Zone } = sinks;

/** All in bytes of text. */
const PLACEHOLDER = 40;
const BLANK = 24;
const SPARSE = 1500;
const MOST_KEPT = 32;
const SCRIPT_READ = 1 << 16;

const APPLICATION =
  /^(_*(root|app|next|nuxt|gatsby|docusaurus|svelte|spa|mount|redoc|outlet)|(main|page)?[-_]?(content|view)|main|(react|vue|ember|elm|ng|q|app|swagger|router)[-_]?(root|app|ui|container|view|outlet)|[\w-]+-app)$/i;
const WAITING = /loading|please wait|laden|chargement|cargando|carregando|загрузка|加载|読み込み/i;
const PLEA =
  /(enable|activate|turn on|requires?|needs?|without)\W+(\w+\W+){0,2}javascript|javascript (is )?(required|enabled|needed)/i;
const BUILDS =
  /document\.write|innerHTML|insertAdjacentHTML|attachShadow|\.(append|html|load|getJSON|ajax|render|mount)\(|\bfetch\(|XMLHttpRequest/;
const LEAVES = /\blocation(\.href)?\s*=[^=]|\blocation\.(replace|assign|reload)\(/;
const RUNS = /^$|^module$|(java|ecma)script$/;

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
  private hasScripts = false;
  /** Outside the furniture: all text, that outside links, and that of the main content. */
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

  text(start: number, end: number, zone: number): void {
    const length = end - skipSpace(this.token.bytes, start, end);
    this.textBytes += length;
    if (zone & Zone.Furniture) return;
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
    if (zone & Zone.Furniture || (isCustom && !this.hasHyphen())) return;
    if (zone & Zone.Main) this.hasMain = true;
    const hasId = !isCustom && token.has(Attribute.Id);
    if (!hasId && !isCustom && tag !== Tag.Main) return;
    this.watchedDepth = depth;
    this.watched.push({
      depth,
      start: token.end,
      nameStart: hasId ? token.valueStarts[Attribute.Id]! : token.start + 1,
      nameEnd: hasId ? token.valueEnds[Attribute.Id]! : token.nameEnd,
      textBefore: this.textBytes,
      linksBefore: links,
    });
  }

  /** For when the stack of open elements has fallen below `watchedDepth`. */
  close(depth: number, links: number): void {
    const { bytes, start: end } = this.token;
    for (; this.watchedDepth > depth; this.watchedDepth = this.watched.at(-1)?.depth ?? 0) {
      const { start, nameStart, nameEnd, textBefore, linksBefore } = this.watched.pop()!;
      const text = this.textBytes - textBefore;
      // One link is allowed for a spinner or a logo.
      if (text > PLACEHOLDER || links > linksBefore + 1) continue;
      const isWaiting = text > 0 && WAITING.test(bytes.toString("utf8", start, Math.min(end, start + SPARSE)));
      this.saysLoading ||= isWaiting;
      if ((text === 0 || isWaiting) && this.mounts.length < MOST_KEPT)
        this.mounts.push(bytes.toString("latin1", nameStart, nameEnd));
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
    if (end > start && this.scripts.length < MOST_KEPT) this.scripts.push([start, end]);
  }

  verdict(): Shell | undefined {
    // A refresh is the page's own way to get on without scripts.
    if (!this.hasScripts || this.refreshes) return undefined;
    if (this.ownBytes < BLANK || this.mounts.some((name) => APPLICATION.test(name))) return "empty";
    // What the scripts of a search page would add depends on a query that nobody has typed.
    if (this.asksForQuery) return undefined;
    const isSparse = (this.hasMain ? this.mainBytes : this.proseBytes) < SPARSE;
    const hasMount = this.mounts.length > 0;
    if (this.saysLoading || (isSparse && (hasMount || PLEA.test(this.fallback)))) return "sparse";
    if (!isSparse && !hasMount) return undefined;
    const isAtWork = ([start, end]: [number, number]): boolean => {
      const code = this.token.bytes.toString("latin1", start, Math.min(end, start + SCRIPT_READ));
      if (isSparse) return BUILDS.test(code) || LEAVES.test(code);
      return BUILDS.test(code) && this.mounts.some((name) => name !== "" && code.includes(name));
    };
    return this.scripts.some(isAtWork) ? "sparse" : undefined;
  }

  private hasHyphen(): boolean {
    const { bytes, start, nameEnd } = this.token;
    for (let at = start + 2; at < nameEnd; at++) if (bytes[at] === 0x2d) return true;
    return false;
  }
}
