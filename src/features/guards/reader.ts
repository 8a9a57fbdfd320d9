import type { PageReader } from "../../core/parse/page-reader.js";
import type { TextProfile } from "./profile.js";
import { Profiler, profileText } from "./profile.js";

/** Profiles a page's text, in the parser's own pass over it. */
export const reader: PageReader<undefined, TextProfile | undefined, Profiler> = {
  module: "features/guards/reader.js",
  listen: ({ response }) => (response.status === 200 ? new Profiler(response.url) : undefined),
  read({ job, utf8, html }, _input, heard) {
    if (!html) return utf8 && profileText(job.response.url, utf8);
    if (!heard?.isEmpty) return heard?.finish(html.page.title);
    const whole = new Profiler(job.response.url, true);
    html.scan(whole);
    return whole.finish(html.page.title);
  },
};
