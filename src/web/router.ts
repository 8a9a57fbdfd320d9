// The address is the page's whole state, so that every view can be bookmarked.
import { useEffect, useState } from "preact/hooks";
import { type Query, withQuery } from "./api.js";

export function navigate(address: string, replaces = false): void {
  if (address !== location.pathname + location.search)
    history[replaces ? "replaceState" : "pushState"](null, "", address);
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

export function followLinks(): void {
  addEventListener("click", (event) => {
    const link = (event.target as Element).closest("a");
    const isPlain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
    if (!isPlain || !link?.getAttribute("href")?.startsWith("/") || link.target || link.hasAttribute("download"))
      return;
    event.preventDefault();
    navigate(link.pathname + link.search);
    scrollTo(0, 0);
  });
}
