import { expect, test } from "vitest";
import { serve } from "../support/web.js";
import { extendedBuild } from "./support.js";

test("with one file and one line, a new type's links are followed and its text is found", async () => {
  const gemtext = (body: string) => ({ headers: { "content-type": "text/gemini" }, body });
  const web = await serve({
    "/": gemtext("# Shore\n=> pools.gmi Rock pools\n```\n=> drawing.gmi\n```"),
    "/pools.gmi": gemtext("# Pools\nA limpet clings to the rock."),
  });
  const build = extendedBuild(
    ...["document-type", "content/documents/gemtext.js", "content/documents/registry.js"],
    (code, source) => code.replace("REGISTRY = registry({", `$&${/gemtext: \{.*/.exec(source)[0]}`),
  );
  const dragline = async (...args) => (await build.dragline(...args)).stdout;

  await dragline("crawl", web.url(), "--no-external");
  expect(web.paths()).toEqual(["/", "/pools.gmi"]);
  const hit = JSON.parse(await dragline("search", "limpet type:gemtext", "--json"));
  expect(hit).toMatchObject({ url: web.url("/pools.gmi"), title: "Pools", type: "gemtext" });
  expect(await dragline("search", "--help")).toContain("gemtext");
});
