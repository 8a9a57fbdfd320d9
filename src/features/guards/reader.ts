import { isFollowed } from "../../content/documents/registry.js";
import { profileText, type TextProfile } from "../../content/html/profile.js";
import type { PageReader, Source } from "../../core/parse/page-reader.js";
import type { Facts } from "./facts.js";

export interface Reading {
  profile?: TextProfile;
  facts?: Facts;
  /** It asks for a password. */
  isLogin?: boolean;
}

/** A larger file without any text is taken for a picture or an archive, whose bytes say whether it is new. */
const SMALL_FILE = 4096;
const PASSWORD = /<input\b[^>]{0,300}\btype=["']?password/i;

function profileOf({ job, utf8, html }: Source): TextProfile | undefined {
  return html ? html.page.profile : utf8 && profileText(job.response.url, utf8);
}

async function readFacts({ job: { response }, body, found, utf8, html }: Source): Promise<Facts | undefined> {
  // The body's own bytes do not last beyond an `await`.
  const bytes = Buffer.from(utf8 ?? body.bytes);
  const { factsOfHtml, factsOfText } = await import("./facts.js");
  if (utf8) return html ? factsOfHtml(bytes, response) : factsOfText(bytes.toString(), response);
  if (bytes.length === 0) return undefined;
  const { readIsolated } = await import("../../core/parse/read-isolated.js");
  const content = isFollowed(found.type)
    ? await readIsolated(response.url, { ...body, bytes }, undefined, "content").catch(() => undefined)
    : undefined;
  if (content?.text.trim()) return factsOfText(content.text, response);
  return bytes.length <= SMALL_FILE ? factsOfText(bytes.toString("latin1"), response) : undefined;
}

/** Profiles a page's text in the parser's own pass. Facts take a slower one, and are read only of pages in doubt. */
export const reader: PageReader<{ wantsFacts: boolean }, Reading> = {
  module: "features/guards/reader.js",
  wantsProfile: ({ response }) => response.status === 200,
  read(source, { wantsFacts }) {
    const profile = profileOf(source);
    const isShort = profile !== undefined && source.found.textBytes < SMALL_FILE;
    const isLogin = isShort && source.utf8!.includes("password") && PASSWORD.test(source.utf8!.toString());
    if (!wantsFacts || source.job.response.status !== 200) return { profile, isLogin };
    return readFacts(source).then((facts) => ({ profile, isLogin, facts }));
  },
};
