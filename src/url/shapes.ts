import { pathOf, targetOf } from "./key.js";

const ASSET_EXTENSIONS = new Set(
  [
    "apng avif bmp cur gif heic ico jfif jpeg jpg jxl png psd svg svgz tif tiff webp",
    "css js mjs wasm webmanifest eot otf ttf woff woff2",
    "aac aif aiff flac m4a mid midi mp3 oga ogg opus wav wma",
    "3gp avi flv m4v mkv mov mp4 mpeg mpg ogv swf webm wmv",
  ].flatMap((line) => line.split(" ")),
);

/** The extension of a URL that names an image, a style sheet, a script, a font, audio or video. */
export function assetExtension(url: string): string | undefined {
  const path = pathOf(url);
  const dot = path.lastIndexOf(".");
  if (dot < 0 || path.length - dot > 12) return undefined;
  const extension = path.slice(dot + 1).toLowerCase();
  return ASSET_EXTENSIONS.has(extension) ? extension : undefined;
}

const ACTS = [
  "(?:(?:do|user|account|admin|auth|member|session|saml|sso|wp)[-_]?)?(?:log|sign)[-_]?(?:out|off)(?:[-_]?(?:user|all)|\\.html?)?",
  "(?<=(?:action|act|cmd|do|op)=)del",
  "delete|destroy|remove|trash|purge|revoke|deactivate|unsubscribe|unfollow|unwatch|upvote|downvote",
  "add[-_]?to[-_]?(?:cart|basket|bag|wishlist)|(?:cart|basket)/add|(?:empty|clear)[-_]?(?:cart|basket)",
  "(?:delete|remove|cancel)[-_]?(?:account|user|item|post|comment|order|all|subscription)",
].join("|");
const ACTING_TARGET = new RegExp(
  `(?:[/?&=;:]|[a-z]\\.)(${ACTS})(?:\\.(?:php|aspx?|jsp|do|cgi|action))?(?=$|[/?&=;])`,
  "i",
);

/** The word by which a URL plainly does something, as a whole path segment, parameter name or value. */
export function actionWord(url: string): string | undefined {
  return ACTING_TARGET.exec(targetOf(url))?.[1];
}

const LOGIN_PATH = /(?:^|[/_.:-])(?:(?:user)?(?:log|sign)[-_]?(?:in|on)|sso|auth|authorize|sessions?\/new)(?:$|[/.;])/i;

export function isLoginUrl(url: string): boolean {
  return LOGIN_PATH.test(pathOf(url)) || /^https?:\/\/(?:login|signin|sso|auth)\./.test(url);
}
