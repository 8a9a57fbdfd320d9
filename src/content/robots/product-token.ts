const BROWSER_PRODUCT =
  /^(?:mozilla|applewebkit|khtml|gecko|chrome|chromium|safari|firefox|version|mobile|edge?|opr|msie|trident)$/;

/** The lower-case name by which robots.txt addresses the sender of this User-Agent header. */
export function productToken(userAgent: string): string {
  const text = userAgent.toLowerCase();
  const first = /[\w-]+/.exec(text)?.[0] ?? "";
  if (first !== "mozilla") return tokenOf(first) ?? first;
  // A robot that poses as a browser names itself after "compatible;", or as a product after the browser's own.
  const compatible = /compatible; *([\w-]+)/.exec(text)?.[1];
  const products = text.replace(/\([^()]*\)/g, " ").split(/\s+/);
  const names = [compatible, ...products.map((product) => /^[a-z][\w-]*(?=\/|$)/.exec(product)?.[0])];
  return tokenOf(names.find((name) => name !== undefined && !BROWSER_PRODUCT.test(name)) ?? first) ?? first;
}

/**
 * The product token that begins a robot's name, in lower case. RFC 9309 §2.2.1 allows letters, "_" and "-" only,
 * so `MyBot/1.0` and `MyBot2` both give `mybot`. Leading digits are kept, or such a name would have no token.
 */
export function tokenOf(name: string): string | undefined {
  return /^\s*(\d*[a-z_-]+)/i.exec(name)?.[1]?.toLowerCase();
}
