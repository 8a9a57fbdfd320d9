import { isFollowed } from "../../content/documents/registry.js";
import type { PageReader, Source } from "../../core/parse/page-reader.js";
import type { Facts } from "./facts.js";
import type { TextProfile } from "./profile.js";
import { Profiler, profileText } from "./profile.js";

export interface Reading {
  profile?: TextProfile;
  facts?: Facts;
  /** It asks for a password. */
  isLogin?: boolean;
}

/** A larger file without any text is taken for a picture or an archive, whose bytes say whether it is new. */
const SMALL_FILE = 4096;
const PASSWORD = /<input\b[^>]{0,300}\btype=["']?password/i;

function profileOf({ job, utf8, html }: Source, heard: Profiler | undefined): TextProfile | undefined {
  if (!html) return utf8 && profileText(job.response.url, utf8);
  if (!heard?.isEmpty) return heard?.finish(html.page.title);
  const whole = new Profiler(job.response.url, true);
  html.scan(whole);
  return whole.finish(html.page.title);
}

async function readFacts({ job: { response }, body, found, utf8, html }: Source): Promise<Facts | undefined> {
  const [text, bytes] = [utf8?.toString(), Buffer.from(utf8 ? [] : body.bytes)];
  const { factsOfHtml, factsOfText } = await import("./facts.js");
  if (text !== undefined) return html ? factsOfHtml(text, response) : factsOfText(text, response);
  if (bytes.length === 0) return undefined;
  const { readIsolated } = await import("../../core/parse/read-isolated.js");
  const content = isFollowed(found.type)
    ? await readIsolated(response.url, { ...body, bytes }, undefined, "content").catch(() => undefined)
    : undefined;
  if (content?.text.trim()) return factsOfText(content.text, response);
  return bytes.length <= SMALL_FILE ? factsOfText(bytes.toString("latin1"), response) : undefined;
}

/** Profiles a page's text in the parser's own pass. Facts take a slower one, and are read only of pages in doubt. */
export const reader: PageReader<{ wantsFacts: boolean }, Reading, Profiler> = {
  module: "features/guards/reader.js",
  listen: ({ response }) => (response.status === 200 ? new Profiler(response.url) : undefined),
  read(source, { wantsFacts }, heard) {
    const profile = profileOf(source, heard);
    const isShort = profile !== undefined && source.found.textBytes < SMALL_FILE;
    const isLogin = isShort && source.utf8!.includes("password") && PASSWORD.test(source.utf8!.toString());
    if (!wantsFacts || source.job.response.status !== 200) return { profile, isLogin };
    return readFacts(source).then((facts) => ({ profile, isLogin, facts }));
  },
};
