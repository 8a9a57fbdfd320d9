import { expect, test } from "vitest";
import { flood } from "../../../test/support/mutations.js";
import { html, words } from "../../../test/support/pages.js";
import { scanHtml } from "../html/scan.js";
import { botWall } from "./bot-wall.js";

function wallOf(status: number, markup: string): string | undefined {
  const bytes = Buffer.from(markup);
  const { title, hrefs } = scanHtml(bytes, { agent: "dragline", xml: false, anchors: false });
  return botWall({ status, headers: new Map(), html: { bytes, title, links: hrefs.length } });
}

const script = (src: string): string => `<script src="${src}"></script>`;
const CAPTCHA = '<form><div class="g-recaptcha"></div></form>';
const ARTICLE = `<p>${words("article", 400)}</p>`;

test.each([
  ["Cloudflare", 403, html("Just a moment...", "<script>window._cf_chl_opt={}</script>")],
  ["Cloudflare", 503, html("Un momento…", script("/cdn-cgi/challenge-platform/h/g/orchestrate/chl_page/v1"))],
  ["a firewall", 403, html("Attention Required! | Cloudflare", "<h1>Sorry, you have been blocked</h1>")],
  ["Cloudflare", 403, html("Access denied", '<div id="cf-error-details">Error 1020</div>')],
  ["DataDome", 403, html("shop.test", script("https://ct.captcha-delivery.com/c.js"))],
  ["HUMAN", 403, html("Access to this page has been denied", '<div id="px-captcha"></div>')],
  ["Imperva", 200, `<html><head>${script("/_Incapsula_Resource?SWJIYLWA=1")}<body></body></html>`],
  ["Imperva", 200, '<iframe src="/_Incapsula_Resource?CWUDNSAI=9">Incapsula incident ID: 1</iframe>'],
  ["Akamai", 403, html("Access Denied", "https&#58;&#47;&#47;errors&#46;edgesuite&#46;net&#47;18")],
  ["Anubis", 200, html("Making sure you&#39;re not a bot!", '<script id="anubis_challenge">{}</script>')],
  ["Sucuri", 200, html("You are being redirected...", "<script>var sucuri_cloudproxy_js=''</script>")],
  ["AWS WAF", 202, html("", "<script>window.awsWafCookieDomainList=[]</script>")],
  ["a CAPTCHA", 429, html("Sorry", `We have detected unusual traffic.${CAPTCHA}`)],
  ["a CAPTCHA", 200, html("Robot Check", '<form action="/errors/validateCaptcha"></form>')],
  ["a challenge page", 200, html("Checking your browser before accessing shop.test", "Please enable cookies.")],
])("%s, answering %i", (vendor, status, markup) => expect(wallOf(status, markup)).toBe(vendor));

test("a header or a status can be enough", () => {
  expect(botWall({ status: 403, headers: new Map([["cf-mitigated", ["challenge"]]]) })).toBe("Cloudflare");
  expect(botWall({ status: 999, headers: new Map() })).toBe("a firewall");
  expect(botWall({ status: 403, headers: new Map([["server", ["cloudflare"]]]) })).toBeUndefined();
});

test.each([
  ["a plain refusal", 403, html("403 Forbidden", "<h1>Forbidden</h1>")],
  [
    "a refusal with Cloudflare's sensor",
    403,
    html("Members only", script("/cdn-cgi/challenge-platform/h/b/scripts/invisible.js")),
  ],
  ["maintenance with Imperva's sensor", 503, html("Back soon", script("/_Incapsula_Resource?SWJIYLWA=1"))],
  [
    "Cloudflare's report of a site that is down",
    503,
    html("Service unavailable", '<div id="cf-error-details">Host error</div>'),
  ],
  ["a rate limit", 429, html("Too Many Requests", "Slow down.")],
  ["a contact form", 200, html("Contact", CAPTCHA)],
  ["a login form", 403, html("Log in", CAPTCHA)],
  ["a story with a wall's title and a comment form", 200, html("Just a moment | Ann's blog", ARTICLE + CAPTCHA)],
  ["a poem with a wall's title", 200, html("Just a moment", "<p>of your time</p>")],
  ["a checklist", 200, html("Security checklist", CAPTCHA)],
  ["a note about walls", 200, html("Notes", "<p>Look for <code>_cf_chl_opt</code> in the page.</p>")],
  ["an application's shell", 200, html("Shop", `<noscript>Please enable JavaScript</noscript>${script("/app.js")}`)],
  ["an untitled shell with a sensor", 200, `${script("/app.js")}${script("/_Incapsula_Resource?SWJIYLWA=1")}`],
  ["an empty page", 200, ""],
])("%s is no wall", (_what, status, markup) => expect(wallOf(status, markup)).toBeUndefined());

test.each(["<", "<script", "<style></style", " ", "are not "])("finishes on a flood of %j", (unit) => {
  const bytes = Buffer.from(flood(unit).slice(0, 250_000));
  expect(
    botWall({ status: 200, headers: new Map(), html: { bytes, title: "Just a moment", links: 0 } }),
  ).toBeUndefined();
});
