import { buildNameTrie, type NameTrie } from "./name-trie.js";

const names: string[] = [];

function define(name: string): number {
  return names.push(name);
}

/** The ids of the attributes that the tokenizer records. A line here makes it record another. */
export const Attribute = {
  Alt: define("alt"),
  Background: define("background"),
  Color: define("color"),
  Content: define("content"),
  Data: define("data"),
  DataConfirm: define("data-confirm"),
  DataLazySrc: define("data-lazy-src"),
  DataLazySrcset: define("data-lazy-srcset"),
  DataMethod: define("data-method"),
  DataOriginal: define("data-original"),
  DataSrc: define("data-src"),
  DataSrcset: define("data-srcset"),
  DataTurboConfirm: define("data-turbo-confirm"),
  DataTurboMethod: define("data-turbo-method"),
  Encoding: define("encoding"),
  Face: define("face"),
  Href: define("href"),
  HttpEquiv: define("http-equiv"),
  Id: define("id"),
  ImageSrcset: define("imagesrcset"),
  Name: define("name"),
  OnClick: define("onclick"),
  Poster: define("poster"),
  Rel: define("rel"),
  Role: define("role"),
  ShadowRootMode: define("shadowrootmode"),
  Size: define("size"),
  Src: define("src"),
  Srcdoc: define("srcdoc"),
  Srcset: define("srcset"),
  Style: define("style"),
  Type: define("type"),
  XlinkHref: define("xlink:href"),
} as const;

/** Every attribute id is below this. */
export const ATTRIBUTE_IDS: number = names.length + 1;

export const ATTRIBUTE_TRIE: NameTrie = buildNameTrie(names, "\t\n\f\r />=");
