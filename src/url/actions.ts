// Signs that a GET changes something. A signed-in crawl heeds them all, since an action costs more than a missed page.
import { targetOf, unescaped } from "./key.js";
import { actionWord, assetExtension } from "./shapes.js";

const anyOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;
const exactly = (pattern: string): RegExp => new RegExp(`^(?:${pattern})$`, "u");

// These patterns are matched against lower-case words with single spaces between them.

/** Verbs that name an action even when they stand alone. */
const FIRM = anyOf(`delete destroy remove erase wipe purge discard (?:un)?trash undelete revoke (?:un)?ban unblock
  (?:un)?suspend (?:de|re)?activate disable enable (?:un|dis)?approve reject decline dismiss unpublish unspam unlock
  unarchive unhide unpin unlike unstar unfollow unwatch (?:un)?subscribe (?:up|down|un)vote uninstall rollback revert
  cancel terminate impersonate toggle demote reboot restart shutdown flush reindex regenerate resend disconnect unlink
  (?:log|sign)\\s?(?:out|off) mark(?:\\s?all)?(?:\\s?as)?\\s?(?:(?:un)?read|seen|done|spam|patrolled) (?:turn|switch)\\s(?:on|off)
  l(?:ö|oe)schen entfernen sperren abmelden ausloggen supprimer d[ée]connexion d[ée]sactiver eliminar borrar desactivar
  excluir elimina verwijder(?:en)? uitloggen usu[ńn] wyloguj удалить выйти 删除 刪除 退出登录 削除 ログアウト 삭제 로그아웃`);
/** Verbs that are also nouns, or the names of pages. They count only as a command, or when done to one thing. */
const LOOSE =
  anyOf(`accept archive block clear clone close complete confirm del deny disband drop duplicate empty execute
  favou?rite flag follow hide join kick kill leave like lock mark merge move mute pause pay pin promote publish rebuild
  refund renew reopen reset resolve restore resume retry rm run save send spam star start stop sync trigger vote watch`);
const THINGS =
  anyOf(`all account cache cart comment entry file image item job key member message notification order page
  photo plugin post product record row selected session subscription task theme thread token topic user`);

const IS_FIRM = exactly(FIRM);
const IS_VERB = exactly(`${FIRM}|${LOOSE}`);
/** `delete-user`, `clearCache`, `user_ban`. */
const VERB_AND_THING = exactly(
  `(?:${FIRM}|clear|empty|reset) ?(?:my |all |this )?${THINGS}s?|${THINGS}s? ?(?:${FIRM}|clear)`,
);
/** An action if an id says what it is done to, and otherwise perhaps a title. */
const VERB_AND_WORDS = exactly(`${FIRM}(?: \\S+){1,2}|(?:\\S+ ){1,2}${FIRM}`);
/** A script by such a name may make its draft as soon as it is opened. */
const MAKES_A_THING = exactly(`(?:new|create) ?${THINGS}|${THINGS} ?(?:new|create)`);
/** A command's words are often run together, but "deleted" and "banners" are no verbs. */
const COMMANDS = new RegExp(
  `(?:^| )(?:${FIRM}|${LOOSE}|install|upgrade|update|set)(?:${THINGS}s?)?(?: |$)|^(?!ban)${FIRM}(?!e?d|ing|l)\\p{L}{3}`,
  "u",
);
const ONLY_LOOKS = /^(?:view|show|list|get|search|browse|display) /;
const NAMES_A_COMMAND = exactly(
  "(?:\\S+ )?(?:action|cmd|command|operation) ?2?|a|act|do|op|task|mode|method|func|function",
);
/** Below these, a word is a subject. */
const READING_SECTION = exactly(
  anyOf("help docs? documentation manual guides? faq kb support wiki blog articles? news tags? categor(?:y|ies)"),
);
const ID = /^(?:\d+|(?=.*\d)[\da-f-]{8,})$/i;
const SCRIPT = /\.(?:php|aspx?|ashx|jspa?|do|cgi|pl|cfm|action)$/i;

/** A site asks for one of these only where a request must not be forged. */
const FORGERY_TOKEN =
  /(?<!an)nonce$|[cx]srf|forgery|sesskey|sectok|(?:form|post|logout)(?:key|hash)|(?:authenticity|security|verification|form)token/;
/** These may as well sign a download. */
const OTHER_TOKEN = exactly(".*token|tok|auth|otp|(?:confirm(?:ation)?|activation|reset)(?:key|code)?");
const LASTING_TOKEN = /page|next|prev|continu|cursor|sync|skip|scroll|access|api/;
const SIGNS_A_DOWNLOAD = /^(?:xamz.*|xgoog.*|expires?|expiry|exp|policy|keypairid)$/;
const SIGNATURE = /^(?:xamz|xgoog)?sig(?:nature)?$/;
const DOWNLOAD = /\/(?:downloads?|attachments?|files?|media|raw|uploads?)(?:\/|\.\w+$|$)/i;
const FILE = /\.(?:pdf|zip|gz|csv|txt|epub|m3u8|(?:doc|xls|ppt)x?)$/i;
const RANDOM = /^(?=.*(?:\d|[a-z][A-Z]))\S{6,}/;

/** Longer text is a sentence, and no command. */
const MAX_NAME = 60;

function wordsOf(text: string): string {
  if (text.length > MAX_NAME) return "";
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").replace(/[^\p{L}\d]+/gu, " ");
  return spaced.trim().toLowerCase();
}

const joined = (name: string): string => wordsOf(name).replaceAll(" ", "");

type Parameter = [name: string, value: string];

function tokenIn(url: string, path: string, parameters: Parameter[], isEmbedded: boolean): string | undefined {
  const has = (pattern: RegExp): boolean => parameters.some(([name]) => pattern.test(joined(name)));
  const isSigned = isEmbedded || DOWNLOAD.test(path) || has(SIGNS_A_DOWNLOAD);
  // Whatever a file's address carries only opens it.
  if (assetExtension(url) || FILE.test(path) || (isSigned && has(SIGNATURE))) return undefined;
  const isToken = ([given, value]: Parameter): boolean => {
    const name = joined(given);
    if (FORGERY_TOKEN.test(name)) return value !== "";
    // Some sites make the name the secret, or both.
    if (/^[\da-f]{32}=1$|^(?=[a-f]*\d)[\da-f]{7,12}=[\da-f]{32}$/.test(`${given}=${value}`)) return true;
    return !isSigned && OTHER_TOKEN.test(name) && !LASTING_TOKEN.test(name) && RANDOM.test(value);
  };
  const segments = path.split("/");
  const inPath = segments.find(
    (name, at) =>
      FORGERY_TOKEN.test(joined(name)) && /^\w{8,}$/.test(segments[at + 1] ?? "") && RANDOM.test(segments[at + 1]!),
  );
  return parameters.find(isToken)?.[0] ?? inPath;
}

function actionInPath(path: string, parameters: Parameter[]): string | undefined {
  const segments = path.split("/").filter(Boolean);
  const hasIdParameter = parameters.some(([name, value]) => /(?:^| )\p{L}?ids?$/u.test(wordsOf(name)) && value !== "");
  let isSubject = false;
  return segments.find((segment, at) => {
    const words = wordsOf(segment.replace(SCRIPT, ""));
    isSubject ||= READING_SECTION.test(words);
    // The parts of a date are no ids.
    const followsId =
      ID.test(segments[at - 1] ?? "") &&
      !/\/(?:19|20)\d\d(?:\/\d\d){1,2}$/.test(`/${segments.slice(Math.max(0, at - 3), at).join("/")}`);
    const isLast = at === segments.length - 1;
    if (followsId && isLast && IS_VERB.test(words)) return true;
    const hasObject = ID.test(segments[at + 1] ?? "") || (isLast && hasIdParameter);
    if (IS_FIRM.test(words) || VERB_AND_THING.test(words)) return !isSubject || hasObject || followsId;
    if (SCRIPT.test(segment)) return VERB_AND_WORDS.test(words) || MAKES_A_THING.test(words);
    return hasObject && VERB_AND_WORDS.test(words);
  });
}

function isAction([given, value]: Parameter): boolean {
  const name = wordsOf(given);
  if (NAMES_A_COMMAND.test(name)) return COMMANDS.test(wordsOf(value)) && !ONLY_LOOKS.test(wordsOf(value));
  if (name === "query") return /^\s*mutation\b[^{]*\{/.test(value);
  return (
    IS_FIRM.test(name.replace(/ id$/, "")) || VERB_AND_THING.test(name) || /^(?:del|rm|vote|mark)(?: id)?$/.test(name)
  );
}

/** What in a URL says that asking for it does something. `isEmbedded`: it is only ever loaded as part of a page. */
export function actionSign(url: string, isEmbedded = false): string | undefined {
  const [, sent = "", query = ""] = /^([^?]*)\??(.*)$/s.exec(targetOf(url))!;
  // An icon or a script is often named after the button that it serves.
  if (isEmbedded && assetExtension(url)) return undefined;
  const path = unescaped(sent.replace(/;.*/, ""));
  const parameters = [...new URLSearchParams(query.replaceAll(";", "&"))];
  const token = tokenIn(url, path, parameters, isEmbedded);
  if (token) return `a one-time token, ${token}`;
  return actionWord(url) ?? actionInPath(path, parameters) ?? parameters.find(isAction)?.join("=").slice(0, MAX_NAME);
}

/** "Cancel" leads back to an ordinary page, and "Subscribe" to an offer. */
const ACTING_TEXT = exactly(
  `(?!cancel$|toggle|subscribe$)(?:${FIRM}(?: (?:it|now|permanently|forever))?|${FIRM} (?:my |all |this )?${THINGS}s?)|` +
    "add to (?:cart|basket|bag|wishlist)|move to (?:trash|bin|spam)|(?:empty|clear) (?:trash|bin|spam|cart|cache|all)",
);

/** Whether a link's text is a command and nothing else. */
export function isActionText(anchorText: string): boolean {
  return ACTING_TEXT.test(wordsOf(anchorText.trim()));
}
