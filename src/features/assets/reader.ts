import { PICTURE_ENDING, pictureUrls } from "../../content/html/attribute-values.js";
import { importsIn, isScriptType, isUrlLike, modulesOf } from "../../content/html/modules.js";
import { attributeOf, mayHoldPictures, partsOf, resolverFor } from "../../content/html/references.js";
import type { PageReader } from "../../core/parse/page-reader.js";
import { LinkResolver } from "../../url/resolve.js";

/** The folders of import maps: by a name that ends in a slash, the URL that it stands for. */
export type Folders = Record<string, string>;

export interface Assets {
  modules: string[];
  pictures: string[];
  folders: Folders;
}

/** Most pages have neither, and are spared a second pass. */
const MAY_IMPORT = /<script[^>]+(?:module|importmap)|\bimport\s*\(/i;
const MAY_NAME_PICTURE = new RegExp(
  String.raw`\sdata-[\w-]+\s*=\s*(?:"[^"]{0,4000}?|'[^']{0,4000}?|[^\s>"']{0,4000}?)${PICTURE_ENDING.source}`,
  "i",
);

function moduleUrl(name: string, resolver: LinkResolver, folders: Folders): string | undefined {
  if (isUrlLike(name)) return resolver.resolve(name);
  const [folder] = Object.keys(folders)
    .filter((each) => name.startsWith(each))
    .sort((a, b) => b.length - a.length);
  return folder && resolver.resolve(folders[folder] + name.slice(folder.length));
}

function inPage(html: string, url: string, charset: string): Assets {
  const found: Assets = { modules: [], pictures: [], folders: {} };
  if (!MAY_IMPORT.test(html) && !MAY_NAME_PICTURE.test(html)) return found;
  let resolver = resolverFor(url, charset);
  let base: string | undefined;
  for (const tag of partsOf(html, false)) {
    if (tag.kind !== "tag") continue;
    if (tag.name === "base" && tag.isInPage && base === undefined) {
      base = attributeOf(tag, "href");
      resolver = resolverFor((base && resolver.resolve(base)) || url, charset);
    }
    for (const { name } of tag.attributes.filter(mayHoldPictures))
      for (const { href } of pictureUrls(attributeOf(tag, name)!)) found.pictures.push(resolver.resolve(href) ?? "");
    const { imports, mappings } = modulesOf(tag);
    for (const { name, href } of mappings) {
      const target = resolver.resolve(href) ?? "";
      if (name.endsWith("/")) found.folders[name] ??= target;
      else found.modules.push(target);
    }
    for (const { name } of imports) found.modules.push(moduleUrl(name, resolver, found.folders) ?? "");
  }
  return found;
}

/** `bytes` are UTF-8, and `charset` is the one that a page was sent in. `folders` are those that its host's pages have mapped. */
export function assetsOf(
  url: string,
  mediaType: string,
  bytes: Buffer,
  charset: string | undefined,
  folders: Folders,
): Assets | undefined {
  if (/html/.test(mediaType)) return inPage(bytes.toString(), url, charset ?? "utf-8");
  if (!isScriptType(mediaType)) return undefined;
  const resolver = new LinkResolver(url);
  const modules = importsIn(bytes.toString()).map(({ name }) => moduleUrl(name, resolver, folders) ?? "");
  return { modules, pictures: [], folders: {} };
}

export const reader: PageReader<Folders, Assets | undefined> = {
  module: "features/assets/reader.js",
  read: ({ job, body, utf8, found }, folders) =>
    assetsOf(job.response.url, body.media.essence, utf8 ?? body.bytes, found.charset, folders),
};
