import { type Element, type Node, names } from "../html/nodes.js";
import { imageSource, type UrlResolver, webUrl } from "./urls.js";

/** Any other element gives way to what is in it, so that nothing in the result can run, load a page or send a form. */
const KEPT = names(
  "a abbr address article aside b bdi blockquote br caption cite code dd del details dfn div dl dt em figcaption figure " +
    "footer h1 h2 h3 h4 h5 h6 header hr i img ins kbd li main mark nav ol p pre q rp rt ruby s samp section small span " +
    "strong sub summary sup table tbody td tfoot th thead time tr u ul var",
);
const VOID = names("br hr img");
const ATTRIBUTES = ["id", "class", "lang", "dir", "title", "alt", "colspan", "rowspan", "scope", "start", "datetime"];
const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

function escaped(text: string, signs: RegExp): string {
  return text.replace(signs, (sign) => ESCAPES[sign]!);
}

function attributesOf(element: Element, urls: UrlResolver): string {
  const href = element.name === "a" ? urls.resolve(element.href) : undefined;
  const values = {
    href: href && /^(https?|mailto|tel):/.test(href) ? href : undefined,
    src: element.name === "img" ? webUrl(urls.resolve(imageSource(element))) : undefined,
    ...Object.fromEntries(ATTRIBUTES.map((name) => [name, element.attributes[name]])),
  };
  return Object.entries(values)
    .map(([name, value]) => (value === undefined ? "" : ` ${name}="${escaped(value, /[&<>"]/g)}"`))
    .join("");
}

/** The content as a fragment of plain HTML, with absolute links. */
export function toHtml(content: readonly Element[], urls: UrlResolver): string {
  const pieces: string[] = [];
  function write(node: Node): void {
    if (typeof node === "string") return void pieces.push(escaped(node, /[&<>]/g));
    if (node.dropped) return;
    const isBox = node.isBlock && node.at > 0 && node.name !== "html" && node.name !== "body";
    const name = KEPT.has(node.name) ? node.name : isBox ? "div" : undefined;
    if (name) pieces.push(`<${name}${attributesOf(node, urls)}>`);
    for (const child of node.children) write(child);
    if (name && !VOID.has(name)) pieces.push(`</${name}>`);
  }
  for (const part of content) write(part);
  return pieces.join("").trim();
}
