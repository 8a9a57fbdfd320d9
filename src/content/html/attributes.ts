const names: string[] = [];

function define(name: string): number {
  return names.push(name);
}

/** The ids of the attributes that the tokenizer records. A line here adds another, up to 63. */
export const Attribute = {
  Alt: define("alt"),
  AriaLabel: define("aria-label"),
  Background: define("background"),
  Class: define("class"),
  Color: define("color"),
  Colspan: define("colspan"),
  Content: define("content"),
  Data: define("data"),
  DataConfirm: define("data-confirm"),
  DataLazySrc: define("data-lazy-src"),
  DataLazySrcset: define("data-lazy-srcset"),
  DataMethod: define("data-method"),
  DataNosnippet: define("data-nosnippet"),
  DataOriginal: define("data-original"),
  DataSrc: define("data-src"),
  DataSrcset: define("data-srcset"),
  DataTurboConfirm: define("data-turbo-confirm"),
  DataTurboMethod: define("data-turbo-method"),
  Datetime: define("datetime"),
  Encoding: define("encoding"),
  Face: define("face"),
  Hidden: define("hidden"),
  Href: define("href"),
  HttpEquiv: define("http-equiv"),
  Id: define("id"),
  ImageSrcset: define("imagesrcset"),
  ItemProp: define("itemprop"),
  ItemType: define("itemtype"),
  Lang: define("lang"),
  Name: define("name"),
  OnClick: define("onclick"),
  Poster: define("poster"),
  Property: define("property"),
  Rel: define("rel"),
  Role: define("role"),
  Rowspan: define("rowspan"),
  ShadowRootMode: define("shadowrootmode"),
  Size: define("size"),
  Src: define("src"),
  Srcdoc: define("srcdoc"),
  Srcset: define("srcset"),
  Start: define("start"),
  Style: define("style"),
  Title: define("title"),
  Type: define("type"),
  Width: define("width"),
  XlinkHref: define("xlink:href"),
  XmlLang: define("xml:lang"),
} as const;

/** Every attribute id is below this. */
export const ATTRIBUTE_IDS: number = names.length + 1;

/** The name with the id `index + 1`. */
export const ATTRIBUTE_NAMES: readonly string[] = names;
