import { LinkFlag } from "../../model/links.js";
import { Attribute } from "./attributes.js";
import type { ControlSign } from "./control-signs.js";
import { controlSignOf } from "./control-signs.js";
import type { CurrentToken } from "./current-token.js";
import { Tag } from "./elements.js";
import { Shell as Signs } from "./layout.js";
import { Zone } from "./text-sink.js";

/**
 * `empty`: the page is plainly waiting for its scripts. `sparse`: they may well add to it. `possible`: it looks whole,
 * but has room for more, and only a sample can tell.
 */
export type Shell = "empty" | "sparse" | "possible";

type Span = [start: number, end: number];

/** Both in bytes of text. */
const BLANK = 24;
const SPARSE = 1500;
/** A page with fewer links has no menu, unless a script makes one. */
const MENU_LINKS = 8;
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
/** A placeholder is one word, or ends in dots. */
export const TRAILS_OFF: RegExp = /(\.\.|…)\s*$|^\s*\S+\s*$/;
const PLEA =
  /(enable|activate|turn on|requires?|needs?|without)\W+(\w+\W+){0,2}javascript|javascript (is )?(required|enabled|needed)/i;
export const BUILDS: RegExp =
  /document\.write|innerHTML|insertAdjacentHTML|attachShadow|\.(append|appendChild|replaceChildren|html|load|getJSON|ajax|render|mount)\(|\bfetch\(|XMLHttpRequest/;
const LEAVES = /\blocation(\.href)?\s*=[^=]|\blocation\.(replace|assign|reload)\(/;
const RUNS = /^$|^module$|(java|ecma)script$/;
const RUNS_ON_LOAD = /<body\s[^<>]*\bonload\s*=/i;

/** Gathers, during a scan, the signs that a page is built by its scripts. It keeps offsets, and reads them only at the end. */
export class ShellSigns {
  private readonly token: CurrentToken;
  private readonly mounts: string[] = [];
  private readonly scripts: Span[] = [];
  private readonly hollows: Span[] = [];
  private readonly controls: number[] = [];
  private hasScripts = false;
  private loadsScripts = false;
  private hasBriefApplication = false;
  private fallback = "";
  private saysLoading = false;
  private asksForQuery = false;
  private refreshes = false;

  constructor(token: CurrentToken) {
    this.token = token;
  }

  /** Takes a short text that ends in dots. */
  trailingText(start: number, end: number): void {
    this.saysLoading ||= WAITING.test(this.token.bytes.toString("utf8", start, end));
  }

  fallbackText(start: number, end: number): void {
    if (this.fallback.length < SPARSE)
      this.fallback += this.token.bytes.toString("latin1", start, Math.min(end, start + SPARSE));
  }

  /** Takes the start tag of an element with nothing at all in it. */
  hollow(start: number, end: number): void {
    this.hollows.push([start, end]);
  }

  /** Takes a container that shows only `text` bytes. Its name is its id, or its tag if it is a custom element. */
  brief([start, end]: Span, text: number, nameSpan: Span, isSection: boolean): void {
    const name = this.token.bytes.toString("latin1", ...nameSpan);
    // The id of a section with text names that text.
    this.hasBriefApplication ||= !isSection && TEMPLATED.test(name);
    if (text > Signs.Placeholder) return;
    const isWaiting = text > 0 && WAITING.test(this.token.bytes.toString("utf8", start, Math.min(end, start + SPARSE)));
    this.saysLoading ||= isWaiting;
    if ((text === 0 || isWaiting) && this.mounts.length < Signs.MaxKept) this.mounts.push(name);
  }

  /** Takes an `Event.Control`. */
  control(start: number, nameEnd: number, flags: number): void {
    this.controls.push(start, nameEnd, flags);
  }

  controlSign(): ControlSign | undefined {
    return this.hasScripts ? controlSignOf(this.token.bytes, this.controls, this.mounts) : undefined;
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
    if (end > start && this.scripts.length < Signs.MaxKept) this.scripts.push([start, end]);
  }

  /**
   * `links` holds the `LinkFlag` bits of the page's links. `ownBytes` is its text outside the boilerplate, and
   * `proseBytes` the part of that which is outside links, and in the main content if there is one.
   */
  verdict(links: readonly number[], ownBytes: number, proseBytes: number): Shell | undefined {
    const isBlank = ownBytes < BLANK;
    if (!this.hasScripts && !(isBlank && RUNS_ON_LOAD.test(this.source([0, this.token.bytes.length]))))
      return undefined;
    if (this.mounts.some((name) => APPLICATION.test(name))) return "empty";
    // A refresh is the page's own way to get on without scripts.
    if (this.refreshes) return undefined;
    if (isBlank) return "empty";
    // What the scripts of a search page would add depends on a query that nobody has typed.
    const mounts = this.mounts.filter((name) => !(this.asksForQuery && FOR_A_QUERY.test(name)));
    if (this.asksForQuery && mounts.length === 0) return undefined;
    const isSparse = proseBytes < SPARSE;
    if (this.saysLoading || (isSparse && (mounts.length > 0 || PLEA.test(this.fallback)))) return "sparse";
    const works = (code: string): boolean => BUILDS.test(code) || LEAVES.test(code);
    const namesMount = (code: string): boolean => mounts.some((name) => name !== "" && code.includes(name));
    let isWorking = false;
    for (const span of this.scripts) {
      // Once one script is known to work, only another that names a mount can tell more.
      if (isWorking && mounts.length === 0) break;
      const code = this.source(span);
      if ((isWorking && !namesMount(code)) || !works(code)) continue;
      if (isSparse || namesMount(code)) return "sparse";
      isWorking = true;
    }
    return isWorking || (this.loadsScripts && this.hasRoom(links)) ? "possible" : undefined;
  }

  private hasRoom(links: readonly number[]): boolean {
    let followed = 0;
    const hasMenu = links.some((flags) => flags & LinkFlag.Link && ++followed === MENU_LINKS);
    if (!hasMenu || this.mounts.length > 0 || this.hasBriefApplication) return true;
    return this.hollows.some((span) => HOLDER.test(this.source(span)));
  }

  private source([start, end]: Span): string {
    return this.token.bytes.toString("latin1", start, Math.min(end, start + SCRIPT_READ));
  }
}
