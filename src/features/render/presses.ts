// A label can mislead, so what the crawler presses by itself is also judged by the request that follows.
import { ACTS, COMMANDS, CONSENT, wordsOf } from "../../content/html/control-words.js";
import type { Pressed, SubRequest } from "../../model/renderer.js";
import { actionSign } from "../../url/actions.js";
import { unescaped } from "../../url/key.js";
import { assetExtension } from "../../url/shapes.js";
import { effectOf } from "./posts.js";

type Request = Pick<SubRequest, "url" | "method" | "headers" | "body">;

const PAGING = "page|paged|pageno|pg|offset|cursor|after|before|start|skip|from|since|batch|seite|pagina";
const PAGING_NAME = new RegExp(`(?:^| )(?:${PAGING})(?: |$)|^p$`);
/** In JSON, or in a query within it. Analytics name the page too, but not by a number. */
const PAGING_FIELD =
  /(?:page|offset|start|skip|from)\w{0,6}(?:\\?"\s*:\s*\\?"?|=)\d+\b(?![.:/-])|(?:cursor|after|token)"\s*:\s*"/i;
/** `/page/2`, `/rows/3`, `/more-1.html`. */
const PAGING_PATH = new RegExp(
  `(?:^| )(?:${PAGING}|p|more|next|list|feed|part|chunk|rows|items|results|posts|entries) ?\\d+(?: html?| json)?$`,
);
/** A longer name is a title, as in `/posts/like-a-rolling-stone`. */
const COMMAND_WORDS = 3;

function looksLikeAction(url: string): boolean {
  const { pathname, searchParams } = new URL(url);
  const segments = pathname.split("/").map((segment) => wordsOf(unescaped(segment).replace(/\.\w{2,5}$/, "")));
  const last = segments.findLast((words) => /\p{L}/u.test(words)) ?? "";
  const parameters = [...searchParams].flat().map(wordsOf);
  return (
    actionSign(url) !== undefined ||
    COMMANDS.test(last.split(" ", 1)[0]!) ||
    segments.some((words) => words.split(" ").length <= COMMAND_WORDS && ACTS.test(words)) ||
    parameters.some((word) => !word.includes(" ") && ACTS.test(word))
  );
}

function asksForPage(url: string): boolean {
  const { pathname, searchParams } = new URL(url);
  return (
    [...searchParams.keys()].some((name) => PAGING_NAME.test(wordsOf(name))) || PAGING_PATH.test(wordsOf(pathname))
  );
}

/** What a request after a press is taken for. A POST that `reads` must still be allowed by the usual rules. */
export function effectOfPress(request: Request, pressed: Pressed): "reads" | "writes" {
  const { url, method } = request;
  if (method === "OPTIONS" || (method === "GET" && assetExtension(url) && !/[?&]\w*id=/i.test(url))) return "reads";
  if (pressed === "consent" && CONSENT.test(url)) return "reads";
  if (looksLikeAction(url)) return "writes";
  if (method !== "POST") return pressed !== "unsure" || asksForPage(url) ? "reads" : "writes";
  const effect = effectOf(request);
  if (effect !== "unknown") return effect;
  const isPaging = PAGING_FIELD.test(Buffer.from(request.body ?? []).toString()) || asksForPage(url);
  // An application may load all its data once it has had its answer.
  return pressed === "consent" || (pressed === "sure" && isPaging) ? "reads" : "writes";
}
