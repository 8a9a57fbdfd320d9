import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serve, served } from "../support/web.js";
import { tempFolder } from "../support/workspace.js";
import { checked, page, to } from "./support.js";

test("a broken target is one row in every format, and counts once", async () => {
  const web = await serve(
    (path) =>
      ({
        "/": page("home", to("/a"), to("/gone"), to("/gone"), to("/a#absent")),
        "/a": page("a", to("/gone"), to("#absent")),
        "/sitemap.xml": served("application/xml", `<urlset><url><loc>${web.url("/gone")}</loc></url></urlset>`),
      })[path],
  );
  const report = await checked(web.url());
  const written = async (format) => {
    const file = join(tempFolder(), "report");
    await report.write(format, file);
    return readFileSync(file, "utf8").replaceAll(web.origin, "");
  };
  expect(report.summary).toMatchObject({ errors: 2, warnings: 0 });
  expect([...report.findings()]).toHaveLength(6);
  const rows = (await written("json")).trim().split("\n");
  expect(rows.map((row) => JSON.parse(row))).toMatchObject([
    {
      ...{ kind: "broken-link", severity: "error", target: "/gone", page: "/", line: 5, pages: 3, findings: 4 },
      places: [{ page: "/", line: 5 }, { page: "/", line: 6 }, { page: "/a", line: 4 }, { page: "/sitemap.xml" }],
    },
    { kind: "broken-anchor", target: "/a#absent", pages: 2 },
  ]);
  expect(await written("csv")).toContain(
    'error,broken-link,/,5,/gone,404,404 Not Found,,3,"/:5\n/:6\n/a:4\n/sitemap.xml"',
  );
  expect(await written("junit")).toMatch(
    /tests="3" failures="2"[\s\S]*\/gone: 404 Not Found\nin \/:5\nin \/:6\nin \/a:4/,
  );
  for (const format of ["text", "html"]) expect(await written(format)).toContain("2 errors, 0 warnings.");
});
