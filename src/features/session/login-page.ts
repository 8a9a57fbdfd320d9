import { refreshUrl } from "../../content/html/attribute-values.js";
import { type Element, lineage } from "../../content/html/nodes.js";
import { parseHtml } from "../../content/html/tree.js";
import { encodeQuery } from "../../content/text/charset.js";
import { encodingOfLabel } from "../../content/text/encodings.js";
import type { Login } from "../../model/credentials.js";
import type { FetchRequest } from "../../model/fetcher.js";
import { serialise } from "../../url/key.js";
import { isLoginUrl } from "../../url/shapes.js";

// Words only help: a form with one password field is found in any language.
export const SIGN_IN =
  /(?:log|sign)[-_\s]?(?:in|on)(?![a-z])|anmeld|einlog|inlog|connexion|connecter|iniciar ses|accedi|entrar|zaloguj|войти|вход|登[录錄入]|ログイン|로그인/i;
export const SIGN_UP = /regist|sign[-_\s]?up|create|inscri|subscri|newsletter|search/i;
export const NAME_FIELD = /user|login|mail|ident|account|name|phone/i;
export const CODE_FIELD = /one-time-code|(?<![a-z])(?:t?otp|2fa|mfa)|two.?factor|verification.?code|auth\w*.?code/i;
export const ALERT = /error|alert|invalid|danger|flash|warning/i;

/** Of the words for a name field, those that a field for a company's or a domain's name has not. */
const PERSON = /user|mail/i;
/** "Sign in with a passkey". */
const OTHER_WAY = /\b(?:with|via|using|mit|avec|con)\b(?!.*(?:passwor|mot de passe|contrase))|\bsso\b/i;

/** A page with more text outside its links has content of its own, unless it calls itself a login page. */
const BARE_CHARACTERS = 400;
/** A login page may gain so much text, to say why it is shown. */
const MESSAGE_CHARACTERS = 200;
const LINES_COMPARED = 200;
/** A name, and perhaps a tenant and a captcha. A form with more is for something else. */
const MAX_TEXT_FIELDS = 3;
const UNSEEN = /^(?:script|style|template|noscript|svg|head|title|select|textarea)$/;

interface Form {
  /** Absent if the fields are in no form, and are there for a script. */
  element: Element | undefined;
  controls: Element[];
  name: Element | undefined;
  password: Element;
  submitter: Element | undefined;
}

/** What the page of `--login` is known by, in whatever page's place it stands. */
export interface Look {
  /** The name of its password field, or of the field for the name if that is asked for first. */
  field: string;
  lines: string[];
}

const typeOf = ({ name, attributes }: Element): string =>
  attributes.type?.toLowerCase() ?? (name === "button" ? "submit" : name === "input" ? "text" : name);

const namesOf = ({ attributes: { name, id, autocomplete, placeholder } }: Element): string =>
  [name, id, autocomplete, placeholder].join(" ");

function isHidden({ attributes }: Element): boolean {
  return "hidden" in attributes || /display\s*:\s*none|visibility\s*:\s*hidden/i.test(attributes.style ?? "");
}

/** What a reader sees of an element, with a line for each block. */
function textOf(element: Element, isWanted: (inner: Element) => boolean = () => true): string {
  const text = element.children
    .map((child) =>
      typeof child === "string"
        ? child
        : UNSEEN.test(child.name) || isHidden(child) || !isWanted(child)
          ? ""
          : textOf(child, isWanted),
    )
    .join("");
  return element.isBlock || element.name === "br" ? `\n${text}\n` : text;
}

export function linesOf(text = ""): string[] {
  return text.split("\n").flatMap((line) => line.replace(/\s+/g, " ").trim() || []);
}

const isVisible = (element: Element): boolean => !lineage(element).some(isHidden);
const isMargin = ({ name }: Element): boolean => /^(?:nav|header|footer|aside)$/.test(name);

const labelOf = (button: Element): string => `${button.attributes.value ?? ""} ${textOf(button)}`;

/** An HTML page, as far as signing in goes. */
export class LoginPage {
  /** The form that is likeliest to sign in. */
  readonly form: Form | undefined;
  readonly #url: string;
  readonly #root: Element;
  readonly #elements: readonly Element[];

  constructor(html: string, url: string) {
    const { root, elements } = parseHtml(html);
    this.#url = url;
    this.#root = root;
    this.#elements = elements;
    const controls = elements.filter(
      (each) =>
        /^(?:input|button|select|textarea)$/.test(each.name) &&
        !("disabled" in each.attributes) &&
        !lineage(each).some(({ name }) => name === "template"),
    );
    const byId = new Map(this.#all("form").map((form) => [form.attributes.id, form]));
    const owned = new Map<Element | undefined, Element[]>();
    for (const control of controls) {
      const { form: id } = control.attributes;
      const owner = id === undefined ? lineage(control).findLast(({ name }) => name === "form") : byId.get(id);
      if (owned.get(owner)?.push(control) === undefined) owned.set(owner, [control]);
    }
    const forms = [...owned].flatMap(([element, own]) => formOf(element, own) ?? []);
    this.form = forms.sort((a, b) => likelihood(b) - likelihood(a))[0];
  }

  /** It asks for a name and a password and for little else, or it has the look of a known login page. */
  isLogin(look?: Look): boolean {
    if (look && this.#isLike(look)) return true;
    if (!this.form?.name || likelihood(this.form) < 0) return false;
    const headings = [...this.#all("title"), ...this.#all("h1")].map((each) => textOf(each));
    if (isLoginUrl(this.#url) || headings.some((heading) => SIGN_IN.test(heading))) return true;
    const isContent = ({ name }: Element): boolean => !/^(?:a|nav|header|footer|form)$/.test(name);
    return textOf(this.#root, isContent).replace(/\s+/g, "").length < BARE_CHARACTERS && this.#all("a").length < 20;
  }

  get look(): Look | undefined {
    const asksForName = (input: Element): boolean =>
      /^(?:text|email)$/.test(typeOf(input)) && NAME_FIELD.test(namesOf(input)) && !lineage(input).some(isMargin);
    const field = (this.form?.password ?? this.#fields.find(asksForName))?.attributes.name;
    return field ? { field, lines: this.#lines.slice(0, LINES_COMPARED) } : undefined;
  }

  /** It is that page again, but for a message or so. */
  #isLike({ field, lines }: Look): boolean {
    if (!this.#fields.some(({ attributes }) => attributes.name === field)) return false;
    const [own, known] = [new Set(this.#lines.slice(0, LINES_COMPARED)), new Set(lines)];
    const beyond = (some: Set<string>, others: Set<string>): number =>
      [...some].filter((line) => !others.has(line)).join("").length;
    return beyond(own, known) < MESSAGE_CHARACTERS && beyond(known, own) <= lines.join("").length / 4;
  }

  get asksForCode(): boolean {
    return this.#fields.some((input) => CODE_FIELD.test(namesOf(input)));
  }

  get words(): { alerts: string; text: string } {
    const alerts = this.#elements.filter(
      (each) =>
        ALERT.test(`${each.role} ${each.className} ${each.attributes.id}`) && !/^(?:html|body)$/.test(each.name),
    );
    const shown = alerts.filter(isVisible).map((each) => textOf(each));
    const dialog = this.#isBare ? this.#inScripts(/\balert\(\s*(["'])(.*?)\1\s*\)/)?.[2] : undefined;
    return { alerts: [...shown, dialog].join("\n"), text: textOf(this.#root) };
  }

  /** Whether the form can be sent as it stands. */
  get isPostable(): boolean {
    const { name, password } = this.form ?? {};
    const hasNames = password?.attributes.name && (!name || name.attributes.name);
    return Boolean(hasNames && this.#setting("method")?.toLowerCase() === "post" && this.#action);
  }

  /** Whether a script seems to have a part in sending it, as one does that hashes the password or adds a token. */
  get isScripted(): boolean {
    const { element, submitter, controls = [] } = this.form ?? {};
    const lacksToken = (control: Element): boolean =>
      typeOf(control) === "hidden" && !control.attributes.value && /token|[cx]srf|hash|nonce/i.test(namesOf(control));
    if (element?.attributes.onsubmit || submitter?.attributes.onclick || controls.some(lacksToken)) return true;
    return this.#inScripts(/\.onsubmit\b|\(\s*["']submit["']|\.submit\(/) !== undefined;
  }

  get hasScripts(): boolean {
    return this.#all("script").length > 0;
  }

  /** Where it sends the user by a refresh or a script, if it does little else. */
  get onward(): string | undefined {
    if (!this.#isBare) return undefined;
    const refresh = this.#all("meta").find(({ attributes }) => /^refresh$/i.test(attributes["http-equiv"] ?? ""));
    const written =
      refreshUrl(refresh?.attributes.content ?? "") ??
      this.#inScripts(/\blocation(?:(?:\.href)?\s*=|\.(?:replace|assign)\()\s*(["'])([^"']+)\1\s*(?:[;)}\n]|$)/)?.[2];
    const url = written && URL.parse(written, this.#url);
    return url ? serialise(url) : undefined;
  }

  /** Whether it has a script finish the sign-in: by keeping a token, or by posting one on. */
  get goesOn(): boolean {
    if (!this.#isBare) return false;
    const onLoad = this.#all("body")[0]?.attributes.onload ?? "";
    return /submit\(/.test(onLoad) || Boolean(this.#inScripts(/(?:local|session)Storage|document\.cookie|\.submit\(/));
  }

  /** The request with which a browser would send the form, if it `isPostable`. */
  async submission(login: Login, pageCharset: string): Promise<FetchRequest> {
    const { element, controls, name, password, submitter } = this.form!;
    const entries = controls.flatMap((control): [string, string][] => {
      const { name: key, value } = control.attributes;
      if (control === submitter && typeOf(control) === "image")
        return ["x", "y"].map((axis) => [key ? `${key}.${axis}` : axis, "0"]);
      const sent =
        control === name
          ? login.name
          : control === password
            ? login.password
            : control === submitter
              ? (value ?? "")
              : defaultOf(control);
      return key && sent !== undefined ? [[key, sent]] : [];
    });
    const url = this.#action!;
    const { origin } = new URL(this.#url);
    const referer = url.startsWith(`${origin}/`) ? this.#url : `${origin}/`;
    const post = (type: string, body: Uint8Array): FetchRequest => ({
      ...{ url, method: "POST", body },
      headers: Object.entries({ "Content-Type": type, Origin: origin, Referer: referer }),
    });
    if (this.#setting("enctype")?.toLowerCase() === "multipart/form-data") {
      const data = new FormData();
      for (const [key, value] of entries) data.append(key, value);
      const encoded = new Response(data);
      return post(encoded.headers.get("content-type")!, new Uint8Array(await encoded.arrayBuffer()));
    }
    const charset = encodingOfLabel(element!.attributes["accept-charset"]?.split(/[\s,]/)[0]) ?? pageCharset;
    const encode = (text: string): string => encodeQuery(text.replace(/[^\x80-\uffff]+/g, encodeURIComponent), charset);
    return post(
      "application/x-www-form-urlencoded",
      Buffer.from(entries.map((entry) => entry.map(encode).join("=")).join("&")),
    );
  }

  get #action(): string | undefined {
    const written = this.#setting("action")?.trim();
    const base = URL.parse(this.#all("base").find(({ href }) => href)?.href ?? "", this.#url)?.href;
    const url = written ? URL.parse(written, base ?? this.#url) : new URL(this.#url);
    return url ? serialise(url) : undefined;
  }

  /** A button may overrule its form. */
  #setting(name: "action" | "method" | "enctype"): string | undefined {
    return this.form?.submitter?.attributes[`form${name}`] ?? this.form?.element?.attributes[name];
  }

  get #isBare(): boolean {
    return linesOf(textOf(this.#root)).join("").length <= BARE_CHARACTERS;
  }

  get #lines(): string[] {
    return linesOf(textOf(this.#root, (inner) => !isMargin(inner)));
  }

  /** The inputs that a reader sees. */
  get #fields(): Element[] {
    return this.#all("input").filter((input) => typeOf(input) !== "hidden" && isVisible(input));
  }

  #inScripts(pattern: RegExp): RegExpExecArray | undefined {
    return this.#all("script")
      .map(({ onlyText }) => pattern.exec(onlyText ?? "") ?? undefined)
      .find(Boolean);
  }

  #all(tag: string): Element[] {
    return this.#elements.filter(({ name }) => name === tag);
  }
}

/** Undefined unless the controls ask for one password that the user has already. */
function formOf(element: Element | undefined, controls: Element[]): Form | undefined {
  const passwords = controls.filter((control) => typeOf(control) === "password");
  // A field that is hidden apart from the password is a trap for robots, or a decoy for password managers.
  const hides = (each: Element): boolean => isHidden(each) && !passwords.every((field) => each.contains(field));
  const isSkipped = ({ attributes }: Element): boolean => attributes.tabindex === "-1";
  const isShown = (control: Element): boolean =>
    !lineage(control).some(hides) && (!isSkipped(control) || passwords.every(isSkipped));
  const [password, second] = passwords.length > 1 ? passwords.filter(isShown) : passwords;
  const texts = controls.filter((each) => /^(?:text|email|tel|number)$/.test(typeOf(each)) && isShown(each));
  if (!password || second || texts.length > MAX_TEXT_FIELDS) return undefined;
  const before = texts.filter(({ at }) => at < password.at);
  // One that the site has filled in names a tenant or a domain, if another is empty.
  const empty = before.filter(({ attributes }) => !attributes.value);
  const open = empty.length > 0 ? empty : before;
  const name =
    texts.find(({ attributes }) => attributes.autocomplete?.includes("username")) ??
    before.findLast((each) => typeOf(each) === "email" || PERSON.test(namesOf(each))) ??
    open.findLast((each) => NAME_FIELD.test(namesOf(each))) ??
    open.at(-1);
  const buttons = controls.filter((control) => /^(?:submit|image)$/.test(typeOf(control)));
  const after = buttons.filter((button) => button.at > password.at && !OTHER_WAY.test(labelOf(button)));
  const submitter = after.find((button) => SIGN_IN.test(labelOf(button))) ?? after[0] ?? buttons[0];
  return { element, controls, name, password, submitter };
}

/** Below zero for a form that makes an account. */
function likelihood({ element, password, submitter, name }: Form): number {
  const words = `${submitter ? labelOf(submitter) : ""} ${element?.attributes.action?.split("?")[0] ?? ""}`;
  const { autocomplete } = password.attributes;
  if (SIGN_IN.test(words) && !(submitter && SIGN_UP.test(labelOf(submitter)))) return 3;
  if (autocomplete === "new-password" || SIGN_UP.test(words)) return -1;
  return Number(autocomplete === "current-password") + Number(name !== undefined);
}

/** What a control sends if it is left alone. */
function defaultOf(control: Element): string | undefined {
  const { attributes, tree } = control;
  const type = typeOf(control);
  if (/^(?:submit|image|button|reset|file)$/.test(type)) return undefined;
  if (type === "checkbox" || type === "radio") return "checked" in attributes ? (attributes.value ?? "on") : undefined;
  if (type !== "select") return attributes.value ?? control.onlyText ?? "";
  const options = tree.elements.filter((each) => each.name === "option" && control.contains(each));
  const chosen = options.findLast((option) => "selected" in option.attributes) ?? options[0];
  return chosen && (chosen.attributes.value ?? textOf(chosen).trim());
}
