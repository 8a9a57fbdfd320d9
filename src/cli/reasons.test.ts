import { expect, test } from "vitest";
import { story } from "../../test/support/pages.js";
import { serve } from "../../test/support/web.js";
import { Workspace } from "../../test/support/workspace.js";

test("`why` advises a higher limit only where there is one to raise", async () => {
  const long = `http://${"abcdefghi.".repeat(30)}test/`;
  const web = await serve({ "/": story("home", "/next", long) });
  const work = new Workspace();
  await work.ok("crawl", web.url(), "--no-external", "--scope", "any", "--max-pages-per-host", 1);
  const why = async (url: string) => (await work.ok("why", url)).stdout;
  expect(await why(web.url("/next"))).toMatch(/to get it +a higher --max-pages-per-host\n/);
  expect(await why(long)).toMatch(/the host name is longer than/);
  expect(await why(long)).not.toContain("to get it");
});
