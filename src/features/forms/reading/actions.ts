import type { Element } from "../../../content/html/nodes.js";
import { pathOf } from "../../../url/key.js";
import { actionWord, isLoginUrl } from "../../../url/shapes.js";
import type { Field } from "../model.js";
import { isSubmit, submittersOf, typeOf } from "./fields.js";
import { textOf } from "./markup.js";

const oneOf = (words: string): RegExp => new RegExp(`(?<!\\p{L})(?:${words.replace(/\s*\n\s*/g, "|")})(?!\\p{L})`, "u");

/** Words that mean an action wherever they stand. */
const ACTS = oneOf(`delete|destroy|remove|purge|revoke|deactivate|(?:log|sign) ?(?:out|off|in|on|up)|(?:un)?subscribe
  cart|basket|wishlist|checkout|buy now|purchase|donate|(?:up|down)vote|(?:place|submit) order|order now
  löschen|abmelden|anmelden|abonnieren|warenkorb|supprimer|déconnexion|abonner|panier|eliminar|borrar|suscribir\\w*|carrito`);
/** Words that mean one as a command, but may also name a subject or a column. */
const COMMANDS = oneOf(`add|create|edit|update|save|send|post|publish|upload|cancel|confirm|approve|reject|reset|clear
  order|buy|pay|bid|book now|reserve|vote|rate|like|follow|join|register|newsletter|contact|comment|reply|invite|transfer
  enable|disable|activate|restart|reboot|shutdown|start|stop|install|del|drop|ban|kaufen|bestellen|senden|acheter|envoyer|comprar|enviar`);
const LOOKS_UP = oneOf("search|find|filters?|results?|sort|browse|list|view|show|look ?up|query");
const PERSONAL = oneOf("e ?mail|password|passwd|pwd|qty|quantity|card ?number|cvv|iban|message|captcha|otp");
const NAMES_A_COMMAND = /^_?(?:action|act|do|op|operation|cmd|command|task|mode|method|func|function)$/i;

function spaced(text: string): string {
  return text
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replace(/[^\p{L}]+/gu, " ")
    .toLowerCase();
}

const act = (text: string): string | undefined => ACTS.exec(spaced(text))?.[0];
const command = (text: string): string | undefined =>
  act(text) ?? (LOOKS_UP.test(spaced(text)) ? undefined : COMMANDS.exec(spaced(text))?.[0]);

/** The word by which a label, such as a button's, says that using it changes something. */
export function actionOfLabel(element: Element): string | undefined {
  return act(labelOf(element));
}

function labelOf(element: Element): string {
  const { value, alt, title, name, "aria-label": label } = element.attributes;
  return [textOf(element, 100).slice(0, 100), value, alt, title, name, label].join(" ");
}

function signInField({ name, kind, values, options = [] }: Field): string | undefined {
  const settings = [...values, ...options].map((value) => value ?? "");
  if (NAMES_A_COMMAND.test(name)) return settings.map(command).find(Boolean);
  if (kind === "box") return act(name) ?? PERSONAL.exec(spaced(name))?.[0];
  // A list of subjects may have "Shopping cart" among them, and a hidden field may name the page that it is on.
  const bare = kind === "fixed" ? settings.filter((value) => /^[\w-]{1,24}$/.test(value)) : [];
  return [name, ...bare].map(act).find(Boolean) ?? /^(?:qty|quantity|add|confirm|vote)$/i.exec(name)?.[0];
}

/** Why a form that is sent by GET must be left alone all the same. In doubt, it is. */
export function objectionTo(
  action: string,
  controls: readonly Element[],
  submitter: Element | undefined,
  fields: readonly Field[],
): string | undefined {
  const types = new Set(controls.map(typeOf));
  const personal = ["password", "file", "email", "tel", "textarea"].find((type) => types.has(type));
  if (personal) return `it has a field of type ${personal}`;
  const script = pathOf(action).split("/").findLast(Boolean) ?? "";
  const signs = {
    address: actionWord(action) ?? (isLoginUrl(action) ? "log in" : command(script)),
    button:
      submittersOf(controls, submitter).map(labelOf).map(command).find(Boolean) ??
      controls.filter(isSubmit).map(actionOfLabel).find(Boolean),
    fields: fields.map(signInField).find(Boolean),
  };
  const [place, word] = Object.entries(signs).find(([, sign]) => sign) ?? [];
  return word && `it looks like an action ("${word}" in its ${place})`;
}
