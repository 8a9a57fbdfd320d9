/** Headers by which a protection service says that it answered in the site's place. */
const HEADER_SIGNS: [name: string, value: RegExp, vendor: string][] = [
  ["cf-mitigated", /challenge/i, "Cloudflare"],
  ["x-amzn-waf-action", /challenge|captcha/i, "AWS WAF"],
  ["x-vercel-mitigated", /challenge|deny/i, "Vercel"],
];

/** What their challenge pages load. Ordinary pages load some of these too, so none is proof by itself. */
const BODY_SIGNS: [sign: RegExp, vendor: string][] = [
  [/_cf_chl_opt|cf-browser-verification|cf-error-details|challenge-platform\/h\//, "Cloudflare"],
  [/captcha-delivery\.com/, "DataDome"],
  [/px-captcha|_pxAppId/, "HUMAN"],
  [/_Incapsula_Resource|Incapsula incident/, "Imperva"],
  [/errors(\.|&#46;)edgesuite(\.|&#46;)net|sec-if-cpt-container/, "Akamai"],
  [/anubis_challenge|\/\.within\.website\//, "Anubis"],
  [/ddos-guard/i, "DDoS-Guard"],
  [/sucuri_cloudproxy_js|Sucuri WebSite Firewall/, "Sucuri"],
  [/awsWafCookieDomainList/, "AWS WAF"],
  [/challenge-platform|g-recaptcha|h-captcha|cf-turnstile/, "a CAPTCHA"],
];

const CHALLENGE_TITLE = new RegExp(
  "^\\W*(just a moment|one moment, please|attention required|checking (your browser|if the site)|" +
    "(please )?verify(ing)? (that )?you are (a )?human|(are you|making sure you.re not) a (ro)?bot|human verification|" +
    "bot verification|security check(point)?|pardon our interruption|access to this page has been denied|" +
    "client challenge|ddos-guard)\\W*($|[|–-] | before )",
  "i",
);

const LONGEST_WALL = 256 * 1024;
const MOST_LINKS = 12;

export interface Answer {
  status: number;
  headers: ReadonlyMap<string, string[]>;
  html?: { bytes: Buffer; title: string | undefined; links: number };
}

/** Says who stands in the way, if this answer is a bot wall or a challenge and not the site's own content. */
export function botWall({ status, headers, html }: Answer): string | undefined {
  for (const [name, value, vendor] of HEADER_SIGNS) if (value.test(headers.get(name)?.[0] ?? "")) return vendor;
  if (!html || html.links > MOST_LINKS || html.bytes.length > LONGEST_WALL) return undefined;
  const refused = [202, 403, 405, 429, 503].includes(status);
  const titled = CHALLENGE_TITLE.test(html.title ?? "");
  if (!refused && !titled && html.title) return undefined;
  const text = html.bytes.toString("latin1");
  const index = BODY_SIGNS.findIndex(([sign]) => sign.test(text));
  const vendor = BODY_SIGNS[index]?.[1];
  if (titled)
    return vendor ?? (refused || /enable (javascript|cookies)|captcha/i.test(text) ? "a challenge page" : undefined);
  // Without the title, a CAPTCHA may be part of a form, and a page that succeeds must be next to empty.
  if (refused) return index < BODY_SIGNS.length - 1 || /are (not )?(a )?(human|robot)/i.test(text) ? vendor : undefined;
  return html.links === 0 && text.length < 4096 && index < BODY_SIGNS.length - 1 ? vendor : undefined;
}
