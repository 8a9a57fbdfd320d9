import { readFile } from "node:fs/promises";
import type { Context, Env, Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { builtModule } from "../model/built.js";
import { refusal } from "./faults.js";

/** The page runs its one script and no other, and cannot be made to parse text as markup. */
const POLICY = [
  ...["default-src 'none'", "script-src 'self'", "style-src 'self'", "img-src 'self'", "connect-src 'self'"],
  ...["frame-src 'self'", "form-action 'none'", "base-uri 'none'", "frame-ancestors 'none'"],
  ...["require-trusted-types-for 'script'", "trusted-types 'none'"],
].join("; ");

async function file(c: Context, name: string): Promise<Response> {
  const body = await readFile(builtModule(`web/${name}`), "utf8").catch(() => {
    throw refusal(404, "The web page has not been built. Run `npm run build` where dragline is.");
  });
  return c.body(body, 200, { "content-type": getMimeType(name)!, "content-security-policy": POLICY });
}

/** The page holds nothing of the crawl, and so needs no token. It reads its own address to choose the view. */
export function addPage(app: Hono<Env>): void {
  for (const name of ["app.js", "app.css", "icon.svg"]) app.get(`/${name}`, (c) => file(c, name));
  app.get("/", (c) => file(c, "index.html"));
  app.get("/:view{[a-z]+}", (c) => file(c, "index.html"));
}
