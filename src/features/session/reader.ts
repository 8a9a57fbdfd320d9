import type { PageReader } from "../../core/parse/page-reader.js";
import type { Look } from "./login-page.js";

const PASSWORD_TYPE = /type\s*=\s*["']?password/i;

/** Tells whether a page is little more than a login form, or is the one whose look is given. */
export const reader: PageReader<Look | undefined, boolean> = {
  module: "features/session/reader.js",
  read({ html, utf8, job }, look) {
    if (!html) return false;
    // Most pages are ruled out without being decoded.
    const mayAsk =
      (look && ['"', "'", ""].some((quote) => utf8!.includes(`name=${quote}${look.field}${quote}`))) ||
      ((utf8!.includes("assword") || utf8!.includes("ASSWORD")) && PASSWORD_TYPE.test(utf8!.toString()));
    if (!mayAsk) return false;
    return import("./login-page.js").then(({ LoginPage }) =>
      new LoginPage(utf8!.toString(), job.response.url).isLogin(look),
    );
  },
};
