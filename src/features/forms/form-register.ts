import { fingerprintOf } from "../../model/hash.js";
import type { Form, ImageMap, KnownForm } from "./model.js";
import type { FoundForm } from "./reading/forms.js";

/** Of each host, so many forms are submitted, and as many again are noted as left alone. */
const MAX_FORMS = 32;
const MAX_NOTED_URL_LENGTH = 300;

/**
 * Pages differ in a form's hidden values, defaults and session, so only its address and its names tell it from others.
 * A search box that is sent to whichever page it is on, and a form that is left alone, go by their names alone.
 */
function identityOf({ subject, objection }: FoundForm, page: string): string {
  const address = subject.action.replace(/;[^/?]*/g, "");
  const fields = subject.kind === "form" ? subject.fields : [];
  const names = fields.filter(({ kind }) => kind !== "fixed" || objection).map(({ name }) => name);
  const isEverywhere =
    subject.action === page.split("?")[0] && !page.includes("?") && fields.every(({ kind }) => kind !== "choice");
  // Without an input, its hidden values are all that it says.
  const constants = names.length === 0 && !objection ? fields.flatMap(({ values }) => values) : [];
  const place = names.length > 0 && (objection || isEverywhere) ? "" : address;
  return fingerprintOf(JSON.stringify([subject.kind, place, objection, names.sort(), constants])).toString(36);
}

/** Enters a form among its host's. Returns it if it is new and there is room. */
export function register(known: Record<string, KnownForm>, found: FoundForm, page: string): KnownForm | undefined {
  const { subject, objection } = found;
  // On a page of its own results, a form without an address is the one that led there.
  const identities = [identityOf(found, page), identityOf(found, ""), identityOf(found, subject.action)];
  const isResultOf = ({ report }: KnownForm): boolean => report.action === subject.action;
  const [own, elsewhere, here] = identities.map((identity) => known[identity]);
  if (own || elsewhere || (here && isResultOf(here))) return undefined;
  const isLeft = (form: KnownForm): boolean => form.report.state === "left" && !form.subject;
  if (Object.values(known).filter((form) => isLeft(form) === (objection !== undefined)).length >= MAX_FORMS)
    return undefined;
  const form: KnownForm = {
    report: freshReport(subject, page),
    subject: objection ? undefined : structuredClone(subject),
  };
  if (objection) Object.assign(form.report, { state: "left", reason: objection });
  known[identities[0]!] = form;
  return form;
}

export function freshReport({ kind, action }: Form | ImageMap, page: string): KnownForm["report"] {
  const [shownAction, shownPage] = [action.slice(0, MAX_NOTED_URL_LENGTH), page.slice(0, MAX_NOTED_URL_LENGTH)];
  return {
    kind,
    action: shownAction,
    page: shownPage,
    state: "open",
    queries: 0,
    records: 0,
    informative: [],
    presentational: [],
  };
}
