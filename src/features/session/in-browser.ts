import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { CDPSession, ElementHandle, Frame, Page } from "playwright-core";
import type { StorageItem } from "../../model/credentials.js";
import { DraglineError, errorMessage } from "../../model/errors.js";
import { BOUNDS } from "../../net/browser/bounds.js";
import { CookieMirror } from "../../net/browser/cookie-mirror.js";
import { Instance, unlessAborted } from "../../net/browser/instance.js";
import { headersForBrowser, type PausedRequest, pageRequestOf, showsSecrets } from "../../net/browser/requests.js";
import { STORAGE_ITEMS } from "../../net/browser/web-storage.js";
import { originOf } from "../../url/key.js";
import { ALERT, CODE_FIELD, NAME_FIELD, SIGN_IN, SIGN_UP } from "./login-page.js";
import type { Attempt } from "./sign-in.js";
import { foreignForm, type Reply, SignInError, shown, type Visitor, Withheld } from "./visitor.js";

interface Setup {
  executable: string;
  userAgent: string;
  timeoutMs: number;
  /** The form has been sent, and `start` is the answer. */
  isSent: boolean;
  signal: AbortSignal;
}

/** A page is looked at when it has made no request for so long. */
const QUIET_MS = 400;
/** One that polls is never quiet. */
const RESTLESS_MS = 5000;
/** How long a page may do nothing before it is taken to have no form, or to have kept it. */
const PATIENCE_MS = 6000;

/** Runs in a frame, and gives what a person would see there to fill in and to press. */
const SURVEY = `(() => {
  const all = [];
  const gather = (root) => {
    for (const each of root.querySelectorAll("*")) {
      all.push(each);
      if (each.shadowRoot) gather(each.shadowRoot);
    }
  };
  gather(document);
  const isShown = (each) => {
    const { width, height, right, bottom } = each.getBoundingClientRect();
    return each.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && width > 2 && height > 2 &&
      right + scrollX > 0 && bottom + scrollY > 0 && !each.closest('[aria-hidden="true"], [inert]');
  };
  const labelOf = (each) => (each.innerText || each.value || each.ariaLabel || "").trim();
  const namesOf = (each) => [each.name, each.id, each.autocomplete, each.placeholder, each.ariaLabel, each.labels[0]?.innerText].join(" ");
  const isAfter = (field) => (each) => all.indexOf(each) > all.indexOf(field);
  const isBeside = (field) => (each) => !field.form || (each.form ?? each.closest("form")) === field.form;
  const inputs = all.filter((each) => each.localName === "input" && !each.disabled && isShown(each));
  const buttons = all.filter((each) =>
    each.matches('button, input[type=submit], input[type=image], input[type=button], [role=button], a') && isShown(each));
  const buttonFor = (field) => {
    const near = buttons.filter(isAfter(field)).filter(isBeside(field)).filter((each) => !/^(?!#|javascript)./.test(each.getAttribute("href") ?? ""));
    const submits = near.filter((each) => /^(submit|image)$/.test(each.type) && (each.form || each.hasAttribute("type")));
    const says = (each) => ${SIGN_IN}.test(labelOf(each)) || /^(next|continue|weiter|suivant|continuar)/i.test(labelOf(each));
    const isWorded = (each) => labelOf(each) && !/show|hide|reveal|forgot|cancel/i.test(labelOf(each));
    return submits.find(says) ?? submits[0] ?? near.find(says) ?? near.find(isWorded);
  };
  const signsUp = (field) => ${SIGN_UP}.test(buttonFor(field) ? labelOf(buttonFor(field)) : "");

  const passwords = inputs.filter((each) => each.type === "password");
  const isAlone = (field) => !field.form || passwords.filter(isBeside(field)).length === 1;
  const password = passwords.find((each) => isAlone(each) && !signsUp(each));
  const texts = inputs.filter((each) => /^(text|email|tel|number)$/.test(each.type) && !each.readOnly);
  const isName = (each) => each.type === "email" || ${NAME_FIELD}.test(namesOf(each));
  const heading = [document.title, location.pathname, location.hash, document.querySelector("h1, h2")?.innerText].join(" ");
  const before = password && texts.filter(isBeside(password)).filter((each) => isAfter(each)(password));
  const name = password
    ? (before.findLast(isName) ?? before.at(-1))
    : texts.find((each) => (each.autocomplete.includes("username") || ${SIGN_IN}.test(heading) || (isName(each) && texts.length === 1)) &&
        !signsUp(each) && !${SIGN_UP}.test(namesOf(each)) && !/^(q|s|query)$/.test(each.name));
  const opener = buttons.find((each) => labelOf(each).length < 16 && ${SIGN_IN}.test(labelOf(each)));
  const alerts = all.filter((each) => ${ALERT}.test([each.role, each.className, each.id].join(" ")) && !each.contains(document.body) && isShown(each));
  const facts = {
    asksForCode: inputs.some((each) => ${CODE_FIELD}.test([each.name, each.id, each.autocomplete].join(" "))),
    alerts: alerts.map((each) => each.innerText).join("\\n"),
    text: document.body?.innerText ?? "",
  };
  return { name, password, button: (password ?? name) ? buttonFor(password ?? name) : opener, facts };
})()`;

interface Survey extends Partial<Record<"name" | "password" | "button", ElementHandle>> {
  frame: Frame;
  facts: { asksForCode: boolean; alerts: string; text: string };
}

/** However long a form or a page takes, it is no long poll. */
function isAwaited({ request, resourceType }: PausedRequest): boolean {
  return request.method === "POST" || resourceType === "Document";
}

/** Whether an obstacle is surely the form's, and not that of the analytics beside it. */
function isTelling(error: SignInError): boolean {
  return error instanceof Withheld ? error.holdsPassword : error.isTransient;
}

/** By the browser's word, and not by a script's. A frame without an address has its parent's. */
function originOfFrame(frame: Frame): string {
  const parent = frame.url().startsWith("about:") && frame.parentFrame();
  return parent ? originOfFrame(parent) : (URL.parse(frame.url())?.origin ?? "null");
}

/** Undefined for a frame that is on its way to another document. */
async function surveyOf(frame: Frame): Promise<Survey | undefined> {
  try {
    const found = await (await frame.evaluateHandle(SURVEY)).getProperties();
    const [name, password, button] = ["name", "password", "button"].map(
      (key) => found.get(key)?.asElement() ?? undefined,
    );
    return { frame, name, password, button, facts: await found.get("facts")!.jsonValue() };
  } catch {
    return undefined;
  }
}

/** Fills in the form of a page that has been fetched. The browser has no network but the visitor's requests. */
export async function signInWithBrowser(visitor: Visitor, start: Reply, setup: Setup): Promise<Attempt> {
  const instance = new Instance({ ...setup, capacity: 1, pages: 1 });
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  const stop = (): void => ending.abort();
  setup.signal.addEventListener("abort", stop);
  let timer: NodeJS.Timeout | undefined;
  try {
    const browser = await instance.started;
    setup.signal.throwIfAborted();
    const late = `${shown(start.url)} took longer than --timeout in the browser.`;
    timer = setTimeout(() => ending.abort(new SignInError(late)), setup.timeoutMs);
    const context = await browser.newContext({
      userAgent: setup.userAgent,
      serviceWorkers: "block",
      acceptDownloads: false,
    });
    const page = await context.newPage();
    const tab = new LoginTab(page, await context.newCDPSession(page), visitor, ending.signal);
    return await unlessAborted(tab.signIn(start, setup.isSent), ending.signal);
  } catch (error) {
    if (error instanceof SignInError) throw error;
    const cause = visitor.redacted(errorMessage(error).split("\n", 1)[0]!);
    throw new SignInError(
      error instanceof DraglineError ? cause : `the browser failed at ${shown(start.url)} (${cause}).`,
    );
  } finally {
    clearTimeout(timer);
    setup.signal.removeEventListener("abort", stop);
    stop();
    await instance.close();
  }
}

/** Unlike the tab of a rendered page, this one may go from page to page, and send forms. */
class LoginTab {
  readonly #page: Page;
  readonly #session: CDPSession;
  readonly #visitor: Visitor;
  readonly #signal: AbortSignal;
  /** For the origins of the session. Scripts elsewhere see no cookie. */
  readonly #mirrors = new Map<string, CookieMirror>();
  #frameId = "";
  #origin = "";
  /** The response to the first navigation. */
  #start: Reply | undefined;
  #requests = 0;
  readonly #pending = new Set<PausedRequest>();
  #activeAt = 0;
  /** The request that is likeliest to be what a failure is due to. */
  #obstacle: SignInError | undefined;
  /** What dialogs have said, and whether the site has answered a request that sends something. */
  #dialogs = "";
  #wasAnswered = false;

  constructor(page: Page, session: CDPSession, visitor: Visitor, signal: AbortSignal) {
    this.#page = page;
    this.#session = session;
    this.#visitor = visitor;
    this.#signal = signal;
    session.on("Fetch.requestPaused", (paused) => void this.#onRequest(paused));
    page.on("dialog", (dialog) => {
      this.#dialogs += `${dialog.message()}\n`;
      dialog.accept().catch(() => {});
    });
  }

  async signIn(start: Reply, isSent: boolean): Promise<Attempt> {
    const { login, cookies } = this.#visitor;
    this.#start = start;
    this.#frameId = (await this.#session.send("Page.getFrameTree")).frameTree.frame.id;
    await this.#session.send("Fetch.enable");
    await this.#page.goto(start.url + (isSent ? "" : new URL(login.url).hash), { waitUntil: "commit", timeout: 0 });
    const before = isSent ? "" : await this.#fillIn();
    if (typeof before !== "string") {
      if (this.#obstacle) throw this.#obstacle;
      return before;
    }
    const hasEnded = ({ password, facts }: Survey): boolean =>
      (!password && this.#wasAnswered) ||
      facts.asksForCode ||
      this.#dialogs !== "" ||
      (facts.alerts.trim() !== "" && !before.includes(facts.alerts.trim()));
    const { password, facts } = await this.#waitFor(hasEnded);
    if (this.#obstacle && !isSent && (!this.#wasAnswered || (password && isTelling(this.#obstacle))))
      throw this.#obstacle;
    const after = { alerts: this.#dialogs + facts.alerts, text: facts.text };
    if (facts.asksForCode || password) return { result: facts.asksForCode ? "code" : "refused", before, after };
    await this.#syncCookies();
    for (const frame of this.#page.frames()) {
      const origin = originOfFrame(frame);
      if (login.sessionFor.has(origin))
        cookies.storage?.set(origin, await frame.evaluate<StorageItem[]>(STORAGE_ITEMS));
    }
    return { result: "passed", before, after };
  }

  /** Returns the page's text as it was when the password was sent, or how it has ended without asking for one. */
  async #fillIn(): Promise<string | Attempt> {
    const { login } = this.#visitor;
    let [isOpened, isNamed] = [false, false];
    let textAtName: string | undefined;
    for (;;) {
      const offersStep = ({ password, name, button }: Survey): boolean =>
        Boolean(password || (!isNamed && (name || (button && !isOpened))));
      const survey = await this.#waitFor(offersStep);
      const { frame, name, password, button, facts } = survey;
      if (!offersStep(survey)) {
        if (!isNamed) return { result: "no-form" };
        return { result: facts.asksForCode ? "code" : "refused", before: textAtName, after: facts };
      }
      const field = password ?? name;
      const origin = originOfFrame(frame);
      if (field && !login.passwordFor.has(origin)) throw foreignForm(origin, login);
      if (name && (await name.inputValue()) !== login.name) await name.fill(login.name);
      this.#visitor.hasPassword ||= password !== undefined;
      [this.#obstacle, this.#wasAnswered] = [undefined, false];
      await password?.fill(login.password);
      // A button that typing has enabled is one more to choose from, and a framework may have made all of them anew.
      const sender = field ? (await surveyOf(frame))?.button : button;
      if (sender) await sender.dispatchEvent("click");
      else await field!.press("Enter", { noWaitAfter: true });
      if (password) return facts.text;
      if (name) [isNamed, textAtName] = [true, facts.text];
      else isOpened = true;
    }
  }

  /** The frame that has a password field or else a name field, or else the page: once it passes, or does nothing more. */
  async #waitFor(passes: (survey: Survey) => boolean): Promise<Survey> {
    const { passwordFor } = this.#visitor.login;
    const since = performance.now();
    this.#activeAt = since;
    for (;;) {
      await sleep(100, undefined, { signal: this.#signal });
      const [now, requests] = [performance.now(), this.#requests];
      const quietMs = this.#pending.size > 0 ? 0 : now - this.#activeAt;
      if ((quietMs < QUIET_MS && now - since < RESTLESS_MS) || [...this.#pending].some(isAwaited)) continue;
      const [top, ...others] = await Promise.all(this.#page.frames().map(surveyOf));
      const own = [top, ...others.filter((each) => each && passwordFor.has(originOfFrame(each.frame)))];
      const survey = [...own, ...others].find((each) => each?.password) ?? own.find((each) => each?.name) ?? top;
      if (!top || !survey || (requests !== this.#requests && now - since < RESTLESS_MS)) continue;
      if (passes(survey) || quietMs > PATIENCE_MS || now - since > 5 * PATIENCE_MS) return survey;
    }
  }

  async #onRequest(paused: PausedRequest): Promise<void> {
    const { requestId, resourceType } = paused;
    const isVital = /^(?:Document|Script|XHR|Fetch|Preflight)$/.test(resourceType);
    this.#pending.add(paused);
    const reply = await this.#replyTo(paused).catch((error) => {
      if (!(error instanceof SignInError) || !isVital || (this.#obstacle && isTelling(this.#obstacle))) return;
      if (paused.request.method !== "GET" || !(this.#obstacle || this.#visitor.hasPassword)) this.#obstacle = error;
    });
    const answering = reply
      ? this.#session.send("Fetch.fulfillRequest", {
          ...{ requestId, responseCode: reply.status, responsePhrase: "-", body: reply.body.toString("base64") },
          responseHeaders: headersForBrowser(reply.headers).map(([name, value]) => ({ name, value })),
        })
      : this.#session.send("Fetch.failRequest", { requestId, errorReason: "Aborted" });
    await answering.catch(() => {});
    this.#pending.delete(paused);
    this.#activeAt = performance.now();
  }

  async #replyTo(paused: PausedRequest): Promise<Reply | undefined> {
    const { login, cookies, hasPassword } = this.#visitor;
    const isDocument = paused.resourceType === "Document";
    const isTop = paused.frameId === this.#frameId;
    // Of a rendered page's requests, only those for data may be POSTs.
    const asked = pageRequestOf(isDocument ? { ...paused, resourceType: "Fetch" } : paused, {
      origin: this.#origin || originOf(paused.request.url),
      frameId: this.#frameId,
    });
    if (!asked || /^(?:image|font|media)$/.test(asked.kind) || ++this.#requests > BOUNDS.requests) return undefined;
    const origin = originOf(asked.url);
    const isOwn = login.sessionFor.has(origin);
    // Once the password is in the page, a script could hide it in any request to a stranger.
    const mayHideIt = !(isDocument && isTop) && (asked.kind === "data" || asked.url.includes("?"));
    if (hasPassword && !isOwn && asked.method === "GET" && mayHideIt) return undefined;
    const isTrusted = (isDocument && isTop) || login.sessionFor.has(asked.asker ?? "");
    const isStranger = isOwn ? !isTrusted : asked.anonymous;
    const request = { ...asked, anonymous: asked.method === "OPTIONS" || (isStranger && !isDocument) };
    if (isDocument && isOwn && !this.#mirrors.has(origin))
      this.#mirrors.set(origin, new CookieMirror(this.#session, cookies, asked.url));
    await this.#syncCookies();
    const reply = this.#start ?? (await this.#visitor.send({ ...request, isPrompt: true, signal: this.#signal }));
    this.#start = undefined;
    if (isDocument && isTop && (reply.status < 300 || reply.status >= 400)) this.#origin = origin;
    if (asked.method === "POST" && isOwn && /^50[234]$/.test(`${reply.status}`))
      throw new SignInError(`${shown(asked.url)} answers ${reply.status}.`, true);
    this.#wasAnswered ||= isOwn && (asked.method === "POST" || isDocument);
    await this.#syncCookies();
    return !isDocument && !isTrusted && showsSecrets(asked, reply) ? undefined : reply;
  }

  async #syncCookies(): Promise<void> {
    for (const mirror of this.#mirrors.values()) await mirror.sync();
  }
}
