// Shows archived files to a browser. They are somebody else's, and are served from this server's origin.
import type { Context, Handler } from "hono";
import { html } from "hono/html";
import { isSameSecret } from "./access.js";
import type { Catalog } from "./catalog/catalog.js";

/** What a browser may show as it is. All markup among these has had its references rewritten. */
const SHOWN = /^(text\/(html|css)|application\/xhtml\+xml|image\/svg\+xml|(image|audio|video|font)\/[\w.-]+)$/;
const TEXT = /^text\/|[/+](xml|json|javascript)$/;

/** The sandbox gives it an origin of its own and no scripts, forms or refreshes, also in a tab by itself. */
function policyFor(host: string): string {
  // A policy cannot name an IPv6 address.
  const archive = host.startsWith("[") ? "'self'" : `${host}/archive/`;
  const sources = ["img", "font", "media"].map((kind) => `${kind}-src ${archive} data:`);
  return [
    ...["sandbox", "default-src 'none'", "form-action 'none'", "base-uri 'none'", ...sources],
    ...[`style-src ${archive} 'unsafe-inline'`, `frame-src ${archive}`],
  ].join("; ");
}

function notice(c: Context, heading: string, text: string): Response | Promise<Response> {
  const style = "font: 16px/1.5 system-ui, sans-serif; margin: 3em auto; max-width: 36em; overflow-wrap: anywhere";
  return c.html(
    html`<!doctype html><title>${heading}</title><body style="${style}"><h2>${heading}</h2><p>${text}`,
    404,
  );
}

export function archivedCopies(catalog: Catalog): Handler {
  return async (c) => {
    c.header("content-security-policy", policyFor(c.req.header("host")!));
    c.header("x-dns-prefetch-control", "off");
    // A sandboxed page asks for its fonts as a stranger would.
    c.header("access-control-allow-origin", "*");
    const crawl = catalog.all.find(({ backend }) => isSameSecret(c.req.path, backend.archivePath));
    if (!crawl) return notice(c, "This address has expired", "Open the archived copy again from dragline's page.");

    const { reader, archivePath, frames } = crawl.backend;
    const url = c.req.query("url") ?? "";
    const at = Number(c.req.query("at")) || undefined;
    const screenshot = c.req.query("screenshot") !== undefined;
    const frame = /^[\w-]{1,40}$/.exec(c.req.query("frame") ?? "")?.[0];
    const request = { url, at, frame, screenshot, base: `${archivePath}?${at ? `at=${at}&` : ""}url=` };
    const copy = await reader.stream("replay", request, c.req.raw.signal);
    // The page around a frame cannot look into its sandbox, and asks here where a link has led.
    if (frame) frames.set(frame, copy?.about.url ?? url);
    if (!copy)
      return notice(c, "Not in the archive", `The crawl holds no ${screenshot ? "screenshot" : "copy"} of ${url}`);

    const { mediaType, charset } = copy.about;
    const type = SHOWN.test(mediaType) ? mediaType : TEXT.test(mediaType) ? "text/plain" : undefined;
    if (c.req.raw.method === "HEAD" || (frame && !type)) await copy.body.cancel();
    // A sandbox saves no file, so the link would do nothing at all.
    if (frame && !type) return notice(c, "This file cannot be shown here", "It can be saved, with the link above.");
    c.header("content-type", type ? `${type}${charset ? `; charset=${charset}` : ""}` : "application/octet-stream");
    const name = /[^/]*$/.exec(URL.parse(url)?.pathname ?? "")![0].replace(/[^\w.-]/g, "_") || "file";
    c.header("content-disposition", `${type ? "inline" : "attachment"}; filename="${name.slice(-100)}"`);
    return c.body(copy.body);
  };
}
