import { names } from "../../content/html/nodes.js";
import { withoutRoute } from "../../url/key.js";
import { isWebUrl } from "./requests.js";

/** The parts of the protocol's DOMSnapshot that are used. Strings are indexes; nodes come in order, slots resolved. */
export interface Snapshot {
  strings: string[];
  documents: {
    documentURL: number;
    baseURL: number;
    nodes: {
      parentIndex?: number[];
      nodeType?: number[];
      nodeName?: number[];
      nodeValue?: number[];
      attributes?: number[][];
      shadowRootType?: { index: number[] };
      contentDocumentIndex?: { index: number[]; value: number[] };
    };
    layout: { nodeIndex: number[]; bounds: number[][] };
  }[];
}

/** A link with state in its fragment mostly picks a view of the same page, so only routes are noted. */
export const ROUTE: RegExp = /^[^#]*#[/!]/;

const ELEMENT = 1;
const TEXT = 3;
const CDATA = 4;

export const VOID: ReadonlySet<string> = names("area base br col embed hr img input link meta param source track wbr");
const RAW = names("script style");
/** Fallbacks for what the browser did run, and the base, which is written anew. */
const DROPPED = names("noscript noframes noembed base");
/** In a frame these would speak for the whole page. */
const DROPPED_IN_FRAMES = names("head title meta link style script");
const RENAMED = new Map(Object.entries({ frame: "iframe", frameset: "div", xmp: "pre", plaintext: "pre" }));
const URL_ATTRIBUTES = names("href src action formaction poster data cite data-src");
/** Leaves out pseudo-elements, and names that scripts can make but that markup cannot hold. */
const NAME = /^[a-z_][^\s"'<>/=]*$/i;
/** Frames smaller than this are for tracking or messaging. */
const MIN_FRAME = 10;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

const escapeText = (text: string): string => text.replace(/[&<>]/g, (sign) => ENTITIES[sign]!);
const quoted = (value: string): string => `"${value.replace(/[&<>"]/g, (sign) => ENTITIES[sign]!)}"`;
/** Both escapes mean the same within a string of JSON or JavaScript. */
const escapeRaw = (text: string): string => text.replace(/<(?=\/script|\/style|!--)/gi, "\\u003c");
const resolved = (link: string, base: string): string => URL.parse(link, base)?.href ?? link;

function declaresCharset(attributes: Map<string, string>): boolean {
  return attributes.has("charset") || attributes.get("http-equiv")?.toLowerCase() === "content-type";
}

function makeAbsolute(attributes: Map<string, string>, base: string): void {
  for (const [name, value] of attributes) {
    if (URL_ATTRIBUTES.has(name)) attributes.set(name, resolved(value, base));
    if (name !== "srcset") continue;
    const candidate = (_all: string, link: string, rest: string): string => resolved(link, base) + rest;
    attributes.set(name, value.replace(/([^\s,](?:\S*[^\s,])?)([^,]*)/g, candidate));
  }
}

/** Writes a page, with its shadow trees and the frames that show, as one plain HTML document. */
export class Flattened {
  readonly html: string;
  readonly hashRoutes = new Set<string>();
  readonly #snapshot: Snapshot;
  readonly #url: string;

  /** `url` is the one that the document will be read under. */
  constructor(snapshot: Snapshot, url: string) {
    this.#snapshot = snapshot;
    this.#url = url;
    this.html = `<!DOCTYPE html>\n${this.#write(0)}`;
  }

  #string(index: number | undefined): string {
    return this.#snapshot.strings[index ?? -1] ?? "";
  }

  #attributes(indexes: number[] = []): Map<string, string> {
    const attributes = new Map<string, string>();
    for (let at = 0; at < indexes.length; at += 2) {
      const name = this.#string(indexes[at]);
      if (NAME.test(name)) attributes.set(name, this.#string(indexes[at + 1]));
    }
    return attributes;
  }

  /** The documents of the frames that show, by the node that holds each. */
  #framesOf({ nodes, layout }: Snapshot["documents"][number]): Map<number, number> {
    const { index = [], value = [] } = nodes.contentDocumentIndex ?? {};
    const shows = ([node, document]: [number, number]): boolean => {
      const [, , width = 0, height = 0] = layout.bounds[layout.nodeIndex.indexOf(node)] ?? [];
      const url = this.#string(this.#snapshot.documents[document]?.documentURL);
      return Math.min(width, height) >= MIN_FRAME && /^(https?|about|blob|data):/.test(url);
    };
    return new Map(index.map((node, at): [number, number] => [node, value[at]!]).filter(shows));
  }

  #headStart(base: string): string {
    const moved = withoutRoute(base) !== withoutRoute(this.#url);
    return `<meta charset="utf-8">${moved ? `<base href=${quoted(base)}>` : ""}`;
  }

  /** Keeps its own stack, as scripts can nest elements deeper than calls may go. */
  #write(documentIndex: number): string {
    const document = this.#snapshot.documents[documentIndex]!;
    const { parentIndex = [], nodeType = [], nodeName = [], nodeValue = [], attributes: lists = [] } = document.nodes;
    const inFrame = documentIndex > 0;
    const base = this.#string(document.baseURL);
    const frames = this.#framesOf(document);
    const inShadow = new Set(document.nodes.shadowRootType?.index);
    const open = [{ node: 0, name: "", end: "" }];
    const kept = new Set([0]);
    let html = "";
    let raw = "";
    const closeTo = (parent: number): void => {
      while (open.at(-1)!.node !== parent) {
        html += escapeRaw(raw) + open.pop()!.end;
        raw = "";
      }
    };

    for (let node = 1; node < parentIndex.length; node++) {
      if (!kept.has(parentIndex[node]!)) continue;
      closeTo(parentIndex[node]!);
      const isRaw = RAW.has(open.at(-1)!.name);
      if (nodeType[node] === TEXT || nodeType[node] === CDATA) {
        if (isRaw) raw += this.#string(nodeValue[node]);
        else html += escapeText(this.#string(nodeValue[node]));
      }
      const given = this.#string(nodeName[node]).toLowerCase();
      if (nodeType[node] !== ELEMENT || isRaw || !NAME.test(given) || DROPPED.has(given)) continue;
      if (inFrame ? DROPPED_IN_FRAMES.has(given) : given === "style" && inShadow.has(node)) continue;
      const attributes = this.#attributes(lists[node]);
      if (given === "meta" && declaresCharset(attributes)) continue;

      const name = inFrame && (given === "html" || given === "body") ? "div" : (RENAMED.get(given) ?? given);
      if (inFrame) makeAbsolute(attributes, base);
      if (frames.has(node)) attributes.delete("srcdoc");
      if (name === "a" || name === "area") this.#noteRoute(attributes.get("href"), base);
      html += `<${name}${[...attributes].map(([key, value]) => ` ${key}=${quoted(value)}`).join("")}>`;
      if (name === "head") html += this.#headStart(base);
      // A parser drops the first line break in these.
      if ((name === "pre" || name === "textarea") && this.#string(nodeValue[node + 1]).startsWith("\n")) html += "\n";
      const end = VOID.has(name) ? "" : `</${name}>`;
      if (frames.has(node)) html += end + this.#write(frames.get(node)!);
      else if (end === "" || name === "iframe") html += end;
      else {
        open.push({ node, name, end });
        kept.add(node);
      }
    }
    closeTo(0);
    return html;
  }

  #noteRoute(link: string | undefined, base: string): void {
    if (!link || !ROUTE.test(link)) return;
    const url = resolved(link, base);
    if (isWebUrl(url)) this.hashRoutes.add(url);
  }
}
