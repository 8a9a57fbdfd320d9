import { LOGIN_OPTIONS } from "../../api/settings/command-options.js";
import { plural } from "../../model/units.js";
import { defineCommand } from "../command.js";
import { log } from "../output.js";

export const login = defineCommand({
  description: "sign in by hand in a browser, and save the session for --cookies",
  argument: ["<url>", "the site, or its login page"],
  options: LOGIN_OPTIONS,
  notes: `
For single sign-on, second factors and captchas. An ordinary form needs only \`crawl --login\`.

Example:
  dragline login https://wiki.example.com/ --out session.json
  dragline crawl https://wiki.example.com/ --cookies session.json`,
  async run(cli, { out, ...options }) {
    const { saveLogin } = await import("../../api/login.js");
    const until = (): Promise<unknown> => {
      log("Sign in in the browser's window. Then press Enter here, or close the window.");
      return new Promise((resolve) => process.stdin.once("data", resolve));
    };
    const saved = await cli
      .cancellable("Interrupted. Nothing was saved.", ({ signal }) =>
        saveLogin(cli.args[0]!, { ...options, out: out!, until, signal }),
      )
      .finally(() => process.stdin.destroy());
    if (!saved) return;
    const what = `${plural(saved.cookies, "cookie")} and ${plural(saved.localStorageItems, "item")} of local storage`;
    await cli.print(
      [saved],
      () => `Saved ${what} for ${saved.domains.join(", ")}. To crawl with them: dragline crawl URL --cookies ${out}`,
    );
  },
});
