import type { PageReader } from "../../core/parse/page-reader.js";

const PASSWORD_TYPE = /type\s*=\s*["']?password/i;

/** Tells whether a page is little more than a login form. */
export const reader: PageReader<undefined, boolean> = {
  module: "features/session/reader.js",
  read({ html, utf8, job }) {
    // Most pages are ruled out without being decoded.
    const text = html && (utf8!.includes("assword") || utf8!.includes("ASSWORD")) ? utf8!.toString() : "";
    if (!PASSWORD_TYPE.test(text)) return false;
    return import("./login-page.js").then(({ LoginPage }) => new LoginPage(text, job.response.url).isLogin);
  },
};
