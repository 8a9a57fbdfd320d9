import { mediaTypeOf } from "../../content/http/media-type.js";
import { decodeText, detectCharset } from "../../content/text/charset.js";
import { isRetryable } from "../../core/retry-policy.js";
import { withoutUnsafe } from "../../model/safe-text.js";
import { findBrowser, HOW_TO_GET_A_BROWSER } from "../../net/browser/find.js";
import { userAgentOf } from "../../net/identity.js";
import { originOf, pathOf } from "../../url/key.js";
import { redirectTarget } from "../../url/redirects.js";
import { actionWord, isLoginUrl } from "../../url/shapes.js";
import { LoginPage, type Look, linesOf } from "./login-page.js";
import { isAt, refusalIn, shown } from "./refusals.js";
import { foreignForm, type Gates, type Reply, SignInError, Visitor } from "./visitor.js";

export interface BrowserChoice {
  browser?: string | null;
  render?: string | null;
}

/** How a try has ended, as far as the page shows. `before` and `after` are its words. */
export interface Attempt {
  result: "passed" | "refused" | "code" | "no-form";
  before?: string;
  after?: LoginPage["words"];
}

const MAX_QUOTATION_LENGTH = 300;
/** The address or the type of the request was wrong, so the password was not looked at. A script knows better. */
const NOT_UNDERSTOOD = new Set([404, 405, 415, 501]);
const NOT_ARRIVED = new Set([502, 503, 504]);

function read({ url, headers, body }: Reply): { page: LoginPage; charset: string } {
  const declared = mediaTypeOf(headers.get("content-type") ?? [], body, false).charset;
  const charset = detectCharset(body, { declared, syntax: "html" });
  return { page: new LoginPage(decodeText(body, charset), url), charset };
}

/** Signs in through the form of `--login`: over plain HTTP where the page allows that, and else in a browser. */
export class SignIn {
  /** What the site said to the last try, as a sentence after a space. It may be empty. */
  lastWords = "";
  /** Of the login page, if that shows its form without a script. */
  look: Look | undefined;
  readonly #gates: Gates;
  readonly #choice: BrowserChoice;
  readonly #visitor: Visitor;

  constructor(gates: Gates, choice: BrowserChoice) {
    this.#gates = gates;
    this.#choice = choice;
    this.#visitor = new Visitor(gates);
  }

  /** Sends the password once at most. Throws a `SignInError` unless the site seems to have taken it. */
  async perform(): Promise<void> {
    const { url } = this.#gates.login;
    const visitor = this.#visitor;
    visitor.forget();
    const start = await visitor.open({ url: url.split("#", 1)[0]! });
    const { result, ...words } = await this.#attempt(start);
    this.lastWords = this.#quotation(words);
    const byHand = `sign in by hand with \`dragline login ${shown(url)} --out FILE\`, and give that file to --cookies`;
    if (result === "refused")
      throw new SignInError(`${shown(url)} did not take the name and password.${this.lastWords}`);
    if (result === "code") throw new SignInError(`${shown(url)} asks for a second factor, so ${byHand}.`);
    // Cookies that the user gave, or that came before the form, may hold a session still.
    const isPastIt = !isAt(start.url, url) && /^cookie:/im.test(start.requestHead);
    if (result === "no-form" && !isPastIt)
      throw new SignInError(`no login form was found at ${shown(start.url)}. Check --login, or ${byHand}.`);
  }

  /** Whether the session gets this page. */
  async reaches(url: string): Promise<boolean> {
    const reply = await this.#visitor.send({ url, keepFirst: 1 << 20 });
    const { status } = reply;
    const answer = { url, status, location: redirectTarget(reply), isLoginPage: read(reply).page.isLogin(this.look) };
    return status !== 403 && refusalIn(answer, this.#gates.login.url) === undefined;
  }

  async #attempt(start: Reply): Promise<Attempt> {
    const { login } = this.#gates;
    const { render } = this.#choice;
    const { page, charset } = read(start);
    if (start.status >= 400 && !page.form) {
      const advice = start.headers.has("www-authenticate")
        ? " For basic authentication, give --user with --no-login."
        : "";
      throw new SignInError(`${shown(start.url)} answers ${start.status}.${advice}`, isRetryable(start.status));
    }
    // A field for an address is common, so without a password beside it only a login page's URL vouches for it.
    if (page.form || isLoginUrl(start.url)) this.look = page.look;
    const wantsBrowser = render === "always" || (page.isScripted && render !== "never");
    if (!page.isPostable || (wantsBrowser && this.#executable)) return this.#inBrowser(start, false);

    const request = await page.submission(login, charset);
    if (!login.passwordFor.has(originOf(request.url))) throw foreignForm(originOf(request.url), login);
    this.#visitor.hasPassword = true;
    const answer = await this.#visitor.open(request);
    const { status } = answer;
    const isDirect = answer.requestHead.startsWith("POST ");
    if (isDirect && NOT_ARRIVED.has(status)) throw new SignInError(`${shown(answer.url)} answers ${status}.`, true);
    const first = read(answer).page;
    if (isDirect && NOT_UNDERSTOOD.has(status) && page.hasScripts && !first.form && this.#executable)
      return this.#inBrowser(start, false);
    if (isDirect && status >= 400) return { result: "refused", before: page.words.text, after: first.words };

    const end = await this.#followOn(answer, first);
    const next = end === answer ? first : read(end).page;
    const after = {
      alerts: `${first.words.alerts}\n${next.words.alerts}`,
      text: `${first.words.text}\n${next.words.text}`,
    };
    const words = { before: page.words.text, after };
    const isBack =
      next.form !== undefined &&
      pathOf(end.url) === pathOf(start.url) &&
      next.form.password.attributes.name === page.form!.password.attributes.name;
    if (isBack || next.isLogin(this.look)) return { result: "refused", ...words };
    if (next.asksForCode) return { result: "code" };
    return next.goesOn && this.#executable ? this.#inBrowser(end, true) : { result: "passed", ...words };
  }

  /** A page that only sends the user on may lead back to the form, or to where a ticket is changed for the session. */
  async #followOn(reply: Reply, page: LoginPage): Promise<Reply> {
    const url = page.goesOn ? undefined : page.onward;
    const { login } = this.#gates;
    if (!url || !login.sessionFor.has(originOf(url)) || !this.#visitor.isStep(url) || actionWord(url)) return reply;
    return this.#visitor.open({ url });
  }

  get #executable(): string | undefined {
    return findBrowser(this.#choice.browser ?? undefined);
  }

  async #inBrowser(start: Reply, isSent: boolean): Promise<Attempt> {
    const executable = this.#executable;
    if (!executable)
      throw new SignInError(`${shown(start.url)} has no form that works without a browser. ${HOW_TO_GET_A_BROWSER}`);
    const { signInWithBrowser } = await import("./in-browser.js");
    const { settings, requester } = this.#gates;
    const setup = { executable, userAgent: userAgentOf(settings), timeoutMs: 1000 * settings.timeout };
    return signInWithBrowser(this.#visitor, start, { ...setup, isSent, signal: requester.stopped });
  }

  /** The lines that the answer has and the form's page had not: those that are marked as alerts, if any are. */
  #quotation({ before = "", after }: Omit<Attempt, "result">): string {
    const redactedLines = (text = ""): string[] => linesOf(this.#visitor.redacted(text));
    const known = new Set(redactedLines(before));
    const news = [after?.alerts, after?.text].map((text) =>
      [...new Set(redactedLines(text))].filter((line) => !known.has(line)),
    );
    const said = withoutUnsafe(news.find((lines) => lines.length > 0)?.join(" ") ?? "");
    return (
      said && ` It says: "${said.length > MAX_QUOTATION_LENGTH ? `${said.slice(0, MAX_QUOTATION_LENGTH)}…` : said}"`
    );
  }
}
