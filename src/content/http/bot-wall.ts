/** Headers by which a protection service says that it answered in the site's place. */
const HEADER_SIGNS: [name: string, value: RegExp, vendor: string][] = [
  ["cf-mitigated", /challenge/i, "Cloudflare"],
  ["x-amzn-waf-action", /challenge|captcha/i, "AWS WAF"],
  ["x-vercel-mitigated", /challenge|deny/i, "Vercel"],
];

type Signs = [sign: RegExp, vendor: string][];

/** What only their own pages hold. */
const WALL_SIGNS: Signs = [
  [/_cf_chl_opt|cf-browser-verification|challenge-platform\/h\/\w+\/orchestrate/, "Cloudflare"],
  [/px-captcha/, "HUMAN"],
  [/_Incapsula_Resource\?(CWUDNSAI|SWUDNSAI)|Incapsula incident/, "Imperva"],
  [/sec-if-cpt-container/, "Akamai"],
  [/anubis_challenge/, "Anubis"],
  [/sucuri_cloudproxy_js/, "Sucuri"],
];

/** What marks a refusal as theirs. */
const REFUSAL_SIGNS: Signs = [
  [/you have been blocked/i, "a firewall"],
  [/captcha-delivery\.com/, "DataDome"],
  [/errors(\.|&#46;)edgesuite(\.|&#46;)net/, "Akamai"],
  [/\/\.within\.website\//, "Anubis"],
  [/ddos-guard/i, "DDoS-Guard"],
  [/Sucuri WebSite Firewall/, "Sucuri"],
  [/awsWafCookieDomainList/, "AWS WAF"],
];

/** Sensors, which they also add to a site's ordinary pages. */
const SENSOR_SIGNS: Signs = [
  [/_Incapsula_Resource/, "Imperva"],
  [/_pxAppId/, "HUMAN"],
];

const CAPTCHA = /g-recaptcha|h-captcha|cf-turnstile|validateCaptcha/;
const DOUBTS_VISITOR = /(are|re|m) (not )?(a )?(human|robot)|unusual traffic/i;

const CHALLENGE_TITLE = new RegExp(
  "^\\W*(just a moment|one moment, please|attention required|checking (your browser|if the site)|" +
    "(please )?verify(ing)? (that )?you are (a )?human|(are you|making sure you.re not) a (ro)?bot|human verification|" +
    "bot verification|security check(point)?|pardon our interruption|access to this page has been denied|" +
    "client challenge|robot check|ddos-guard)\\W*($|[|–-] | before )",
  "i",
);

const MAX_WALL_LENGTH = 256 * 1024;
const MAX_LINKS = 12;
/** A wall has a few sentences to say. */
const MAX_TEXT_LENGTH = 1000;
const REFUSALS = new Set([202, 403, 405, 429, 503]);
/** Larger pages with a title of their own are not searched, which keeps this off the crawl's hot path. */
const MAX_STUB_LENGTH = 4096;

export interface SuspectResponse {
  status: number;
  headers: ReadonlyMap<string, string[]>;
  html?: { bytes: Buffer; title: string | undefined; links: number };
}

/** Says who stands in the way, if this response is a bot wall or a challenge and not the site's own content. */
export function botWall({ status, headers, html }: SuspectResponse): string | undefined {
  for (const [name, value, vendor] of HEADER_SIGNS) if (value.test(headers.get(name)?.[0] ?? "")) return vendor;
  // No standard status: it is how LinkedIn and others turn crawlers away.
  if (status === 999) return "a firewall";
  if (!html || html.links > MAX_LINKS || html.bytes.length > MAX_WALL_LENGTH) return undefined;
  const refused = REFUSALS.has(status);
  const titled = CHALLENGE_TITLE.test(html.title ?? "");
  if (!refused && !titled && html.bytes.length > MAX_STUB_LENGTH) return undefined;
  const markup = html.bytes.toString("latin1");
  const vendorBy = (signs: Signs, text = markup): string | undefined => signs.find(([sign]) => sign.test(text))?.[1];
  const own = vendorBy(WALL_SIGNS);
  if (!refused && !titled && !own && html.title) return undefined;

  const vendor = own ?? vendorBy(REFUSAL_SIGNS);
  const captcha = CAPTCHA.test(markup) ? "a CAPTCHA" : undefined;
  if (refused && (vendor || titled)) return vendor ?? captcha ?? "a challenge page";
  // With other statuses this template reports a rate limit or a site that is down, which are worth another try.
  if (status === 403 && markup.includes("cf-error-details")) return "Cloudflare";
  // Without the title, a CAPTCHA may be part of a form.
  if (refused && captcha && DOUBTS_VISITOR.test(markup)) return captcha;

  // Any other page must have next to nothing to say, and must not merely be talking about walls.
  const text = roughText(markup);
  if (text.length > MAX_TEXT_LENGTH) return undefined;
  if (titled) {
    const asks = /enable (javascript|cookies)|captcha|challenge-platform/i.test(markup);
    return vendor ?? captcha ?? (asks ? "a challenge page" : undefined);
  }
  if (own) return html.title && vendorBy(WALL_SIGNS, text) ? undefined : own;
  return text === "" && html.links <= 1 ? (vendor ?? vendorBy(SENSOR_SIGNS)) : undefined;
}

/** Each alternative ends at the end of the input at the latest, so that none is tried twice. */
function roughText(markup: string): string {
  return markup
    .replace(/<(script|style)\b.*?(?:<\/\1|$)[^>]*>?|<[^>]*>?/gis, " ")
    .replace(/\s+/g, " ")
    .trim();
}
