// The address is the page's whole state, so that every view can be bookmarked.
import { options } from "preact";
import { useEffect, useState } from "preact/hooks";
import { inCrawl, type Query, withQuery } from "./api.js";

/** With `replaces`, the Back button skips the address that is left. */
export function navigate(address: string, replaces = false): void {
  const target = new URL(inCrawl(address), location.href).href;
  if (target !== location.href) history[replaces ? "replaceState" : "pushState"](null, "", target);
  dispatchEvent(new PopStateEvent("popstate"));
}

export function parameter(name: string): string | undefined {
  return new URLSearchParams(location.search).get(name) || undefined;
}

/** This view with some parameters changed, and from the start of its list unless they say otherwise. */
export function here(changes: Query): string {
  const current = Object.fromEntries(new URLSearchParams(location.search));
  return withQuery(location.pathname, { ...current, after: undefined, offset: undefined, ...changes });
}

export function pageAddress(url: string, more?: Query): string {
  return withQuery("/page", { url, ...more });
}

/** Renders again whenever the address changes. */
export function useAddress(): string {
  const [, setAddress] = useState(location.href);
  useEffect(() => {
    const update = (): void => setAddress(location.href);
    addEventListener("popstate", update);
    return () => removeEventListener("popstate", update);
  }, []);
  return location.pathname;
}

const VIEW_ADDRESS = /^\/[a-z]*($|[?#])/;

/** Every link to a view gets the crawl in its address, so that it also holds when it is copied or opened in a tab. */
export function followLinks(): void {
  const others = options.vnode;
  options.vnode = (node) => {
    const props = node.props as { href?: string };
    if (node.type === "a" && props.href && VIEW_ADDRESS.test(props.href)) props.href = inCrawl(props.href);
    others?.(node);
  };
  addEventListener("click", (event) => {
    const link = (event.target as Element).closest("a");
    const isPlain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
    if (!isPlain || !link?.getAttribute("href")?.startsWith("/") || link.target || link.hasAttribute("download"))
      return;
    event.preventDefault();
    navigate(link.pathname + link.search + link.hash);
    scrollTo(0, 0);
  });
}
