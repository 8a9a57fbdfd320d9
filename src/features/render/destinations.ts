import { type Link, LinkFlag } from "../../model/links.js";
import type { Rendered } from "../../model/renderer.js";
import { pageUrl, urlKey } from "../../url/key.js";

const MAX_ROUTES = 1000;

function linkTo(address: string): Link[] {
  const parsed = URL.parse(address);
  const url = parsed && pageUrl(parsed);
  return url ? [{ url, key: urlKey(url), flags: LinkFlag.Link }] : [];
}

/** Where a page's scripts tried to go, and its hash routes, as links. */
export function destinationsOf({ navigations, hashRoutes }: Rendered, ownKey: string): Link[] {
  const addresses = [...navigations.map(({ url }) => url), ...hashRoutes.slice(0, MAX_ROUTES)];
  return addresses.flatMap(linkTo).filter(({ key }) => key !== ownKey);
}

/** Whether the page asked to be loaded again, as one does that has just set a cookie. */
export function wantsReload({ navigations }: Rendered, ownKey: string): boolean {
  return navigations.some(({ kind, url }) => kind === "leave" && linkTo(url)[0]?.key === ownKey);
}
