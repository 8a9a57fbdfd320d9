// What a page declares with schema.org. Microdata is given the shape of JSON-LD, so that one reader serves both.
import { decodeHTML } from "entities/decode";
import { oneLine } from "../extract/characters.js";
import { lineOf, plainText } from "../extract/text.js";
import { Attribute } from "../html/attributes.js";
import { Element } from "../html/nodes.js";
import { parseHtml, type Tree } from "../html/tree.js";

/** A property's value may also be the element that holds it. */
export type Thing = Record<string, unknown>;

/** The properties by which a page, or an action on it, names what it is about. */
const SUBJECTS = ["mainEntity", "mainEntityOfPage", "mainContentOfPage", "object"];

const isThing = (value: unknown): value is Thing =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Element);

function microdataOf(tree: Tree): Thing[] {
  const outermost: Thing[] = [];
  const open: { end: number; thing: Record<string, unknown[]> }[] = [];
  for (const element of tree.having({ attributes: [Attribute.ItemProp, Attribute.ItemType] })) {
    while (open.length > 0 && open.at(-1)!.end <= element.at) open.pop();
    const [type, names] = [element.attribute(Attribute.ItemType), element.attribute(Attribute.ItemProp)];
    const thing = type === undefined ? undefined : Object.assign(Object.create(null), { "@type": type.split(" ") });
    const owner = open.at(-1)?.thing;
    if (owner && names) {
      for (const name of names.split(" ", 5)) {
        owner[name] ??= [];
        owner[name].push(thing ?? element);
      }
    } else if (thing) outermost.push(thing);
    if (thing) open.push({ end: element.end, thing });
  }
  return outermost;
}

/** The things that a page describes at its top level, JSON-LD first, with references by `@id` followed one step. */
export function thingsOf(tree: Tree, jsonLd: unknown): Thing[] {
  const things: Thing[] = [jsonLd, microdataOf(tree)]
    .flat()
    .filter(isThing)
    .flatMap((thing) => [thing, ...thingsAt(thing, "@graph")])
    .flatMap((thing) => [
      thing,
      ...SUBJECTS.flatMap((name) => thingsAt(thing, name)),
      ...thingsAt(thing, "itemOffered").map((offered) => ({ offers: thing, ...offered })),
    ]);
  const byId = new Map(things.filter((thing) => Object.keys(thing).length > 2).map((thing) => [thing["@id"], thing]));
  const followed = (value: unknown): unknown =>
    isThing(value) && value["@id"] && Object.keys(value).length <= 2 ? { ...byId.get(value["@id"]), ...value } : value;
  return things.map((thing) =>
    Object.fromEntries(Object.entries(thing).map(([name, value]) => [name, [value].flat().map(followed)])),
  );
}

export function valuesAt(thing: Thing | undefined, name: string): unknown[] {
  return [thing?.[name] ?? thing?.[name[0]!.toUpperCase() + name.slice(1)] ?? []].flat();
}

export function thingsAt(thing: Thing | undefined, name: string): Thing[] {
  return valuesAt(thing, name).filter(isThing);
}

export function hasType(thing: Thing, type: RegExp): boolean {
  return valuesAt(thing, "@type").some((name) => typeof name === "string" && type.test(name.replace(/^.*[/:]/, "")));
}

function textOf(value: unknown): string {
  if (value instanceof Element) {
    const { content, datetime, src, href, value: entered } = value.attributes;
    return oneLine(content ?? datetime ?? src ?? (value.name === "link" ? href : entered)) || lineOf(value);
  }
  if (isThing(value)) return textAt(value, "text", "name", "@value", "value", "url", "contentUrl") ?? "";
  if (typeof value !== "string") return typeof value === "number" ? String(value) : "";
  // Descriptions come as HTML, and often with that escaped once more.
  const text = decodeHTML(value);
  if (!/<\/?[a-z][^<>]*>/i.test(text)) return oneLine(text);
  return plainText([parseHtml(text).root]);
}

export function textsAt(thing: Thing | undefined, name: string): string[] {
  return [...new Set(valuesAt(thing, name).map(textOf))].filter((text) => text !== "");
}

/** The first value of the first of these properties that has one. */
export function textAt(thing: Thing | undefined, ...names: string[]): string | undefined {
  for (const value of names.flatMap((name) => valuesAt(thing, name))) {
    const text = textOf(value);
    if (text !== "") return text;
  }
  return undefined;
}

export function imageAt(thing: Thing | undefined): string | undefined {
  const [image] = valuesAt(thing, "image");
  if (isThing(image)) return textAt(image, "url", "contentUrl");
  const source = image instanceof Element ? (image.attribute(Attribute.DataSrc) ?? image.href) : undefined;
  return source ?? textAt(thing, "image");
}

export function ratingOf(thing: Thing | undefined): Record<string, string | undefined> {
  const [rating] = thingsAt(thing, "aggregateRating");
  const reviews = textAt(rating, "reviewCount", "ratingCount");
  return reviews === "0" ? {} : { rating: textAt(rating, "ratingValue"), reviews };
}
