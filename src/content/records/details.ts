// Reads the recipe, job, event or article that a page is about. What schema.org leaves out is looked for on the page.
import { isoDate } from "../extract/metadata.js";
import { lineOf, plainText } from "../extract/text.js";
import { webUrl } from "../extract/urls.js";
import { type Element, findAll } from "../html/nodes.js";
import { type Cell, closest, isLink, namesOf, wrappersOf } from "./cells.js";
import { dateIn } from "./dates.js";
import { isAside } from "./lists.js";
import { type Fields, filled, type Page, shareIn } from "./page.js";
import { pricesIn } from "./prices.js";
import { declaredOffer, imageOf } from "./product.js";
import { hasType, ratingOf, type Thing, textAt, textsAt, thingsAt, valuesAt } from "./things.js";

type Found = Record<string, string | undefined>;

const INGREDIENTS =
  /^(?:ingredients?|zutaten|ingrédients|ingredientes|ingredienti|ingrediënten|składniki|ингредиенты|材料)(?!\p{L}).{0,25}$/iu;
const STEPS =
  /^(?:instructions|directions|method|steps|pr[eé]paration|zubereitung|preparación|preparazione|modo de preparo|bereiding|приготовление|作り方)(?!\p{L}).{0,15}$/iu;
const JOB_PARTS =
  /^(?:(?:key |your |job |minimum |basic )?(?:responsibilities|duties|requirements|qualifications)|about the (?:role|job|position)|job description|what you(?:'|’| wi)ll (?:do|bring)|what we offer|(?:ihre|deine) aufgaben|(?:ihr|dein) profil|vos missions|profil recherché|requisitos)\W*$/i;
const APPLY = /^(?:apply\b|how to apply|(?:jetzt )?bewerben|postuler|candidat)/i;
const ATTEND = /^(?:(?:buy|get|book) tickets?|tickets?$|register(?: now| here| for)|rsvp|add to calendar|book now)/i;
const PLACE = /^(?:location|where|venue|place|ort|standort|lieu|lugar|ubicación|luogo)$/i;

/** A page that declares several, as a calendar does, is about one only if it has that one's name. */
export function declared(page: Page, type: RegExp): Thing | undefined {
  const things = page.things.filter((thing) => hasType(thing, type));
  const nameOf = (thing: Thing): string => textAt(thing, "headline", "title", "name") ?? "";
  if (new Set(things.map(nameOf)).size === 1)
    return things.find((thing) => page.isAbout(nameOf(thing)) || page.isAt(textAt(thing, "url")));
  return things.find((thing) => shareIn(nameOf(thing), page.title) + shareIn(page.title, nameOf(thing)) > 1.4);
}

function described(page: Page, thing: Thing | undefined, fields: Found): Fields {
  return filled({
    title: textAt(thing, "headline", "title", "name") ?? page.title,
    url: webUrl(page.url),
    image: imageOf(page, thing),
    ...fields,
    description: textAt(thing, "description") ?? fields.description ?? page.declared.metadata.description,
  });
}

function dateAt(thing: Thing | undefined, name: string): string | undefined {
  const text = textAt(thing, name);
  return text && (isoDate(text) ?? text);
}

function placeAt(thing: Thing | undefined, name: string): string | undefined {
  const places = thingsAt(thing, name).map((place) => {
    const [address] = thingsAt(place, "address");
    const parts = ["streetAddress", "addressLocality", "addressRegion", "postalCode", "addressCountry"];
    const lines =
      address || !textAt(place, "address")
        ? parts.map((part) => textAt(address ?? place, part))
        : [textAt(place, "address")];
    return [...new Set([textAt(place, "name"), ...lines])].filter(Boolean).join(", ");
  });
  return places.filter(Boolean).join("; ") || textAt(thing, name);
}

/** The cells just after the page's heading, where a date or a byline stands. */
function opening({ cells, heading }: Page): Cell[] {
  const start = cells.findIndex(({ element }) => heading?.contains(element));
  return start < 0
    ? []
    : cells.slice(Math.max(0, start - 3), start + 12).filter(({ element }) => !heading!.contains(element));
}

function shownDate(page: Page, label: RegExp): string | undefined {
  const text = page.labelled(label);
  const cells = text ? [{ text, element: page.tree.root, prices: [] }] : opening(page);
  return cells.map((cell) => dateIn(cell, page.locale.language)?.value).find(Boolean);
}

/** The lines between a heading and the next of its rank. */
function section(page: Page, title: RegExp): string | undefined {
  const isIt = (element: Element): boolean => element.isHeading && title.test(lineOf(element));
  const [heading] = findAll(page.tree.root, isIt);
  if (!heading) return undefined;
  const lines: string[] = [];
  for (let next = wrappersOf(heading, 30).at(-1)!.nextKept; next; next = next.nextKept) {
    const ends = (element: Element): boolean => element.isHeading && element.name <= heading.name;
    if (isAside(next) || ends(next) || findAll(next, ends).length > 0) break;
    lines.push(plainText([next]));
  }
  return lines.filter(Boolean).join("\n") || undefined;
}

function minutesAt(thing: Thing | undefined, name: string): string | undefined {
  const [, days = 0, hours = 0, minutes = 0] =
    /^P(?:0Y0M)?(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?/.exec(textAt(thing, name) ?? "") ?? [];
  const total = 1440 * Number(days) + 60 * Number(hours) + Number(minutes);
  return total > 0 ? String(total) : undefined;
}

function authorOf(page: Page, thing: Thing | undefined): string | undefined {
  const byline = (): string | undefined => {
    const cells = opening(page).filter(({ text }) => text.length < 50);
    const at = cells.findIndex(({ text, element }) => /^by\b/i.test(text) || /author|byline/.test(namesOf(element)));
    return cells[at] && (cells[at].text.replace(/^(?:\w+ )?by\b:? ?|,? (?:on|\|) .*/gi, "") || cells[at + 1]?.text);
  };
  return textsAt(thing, "author").join(", ") || (page.declared.metadata.author ?? byline());
}

function readRecipe(page: Page, thing: Thing | undefined): Fields | undefined {
  const ingredients =
    [...textsAt(thing, "recipeIngredient"), ...textsAt(thing, "ingredients")].join("\n") || section(page, INGREDIENTS);
  if (!thing && !/^\d/m.test(ingredients ?? "")) return undefined;
  const steps = valuesAt(thing, "recipeInstructions").flatMap(
    (step) => (step as Thing | null)?.itemListElement ?? step,
  );
  const instructions = textsAt({ steps }, "steps").join("\n") || section(page, STEPS);
  if (!thing && !instructions) return undefined;
  return described(page, thing, {
    date: dateAt(thing, "datePublished") ?? page.declared.metadata.published,
    author: authorOf(page, thing),
    servings: textAt(thing, "recipeYield") ?? page.labelled(/^(?:serves|servings|yields?|makes)$/i),
    prep_minutes: minutesAt(thing, "prepTime"),
    cook_minutes: minutesAt(thing, "cookTime"),
    total_minutes: minutesAt(thing, "totalTime"),
    ingredients,
    instructions,
    ...ratingOf(thing),
  });
}

function readJob(page: Page, thing: Thing | undefined): Fields | undefined {
  const says = (words: RegExp): Cell[] => page.cells.filter(({ text }) => text.length < 40 && words.test(text));
  const parts = thing ? [] : says(JOB_PARTS).map(({ text }) => text);
  const isShown = parts.length >= 2 && new Set(parts).size === parts.length && says(APPLY).length > 0;
  if (!thing && !isShown) return undefined;
  const [salary] = thingsAt(thing, "baseSalary");
  const pay = thingsAt(salary, "value")[0] ?? salary;
  const [shown] = salary
    ? []
    : pricesIn(page.labelled(/^(?:salary|pay|compensation|gehalt|salaire|salario)(?: range)?$/i) ?? "", page.locale);
  return described(page, thing, {
    date: dateAt(thing, "datePosted") ?? shownDate(page, /^(?:date )?(?:posted|published)(?: on)?$/i),
    company: textAt(thing, "hiringOrganization") ?? page.labelled(/^(?:company|employer|organi[sz]ation)$/i),
    location: placeAt(thing, "jobLocation") ?? (textAt(thing, "jobLocationType") ? "Remote" : page.labelled(PLACE)),
    employment_type:
      textsAt(thing, "employmentType").join(", ") || page.labelled(/^(?:job|employment|contract) type$/i),
    salary: textAt(pay, "value", "minValue") ?? shown?.amount,
    max_salary: textAt(pay, "maxValue") ?? shown?.upTo,
    currency: textAt(salary, "currency") ?? textAt(thing, "salaryCurrency") ?? shown?.currency,
    salary_period: textAt(pay, "unitText"),
    end_date: dateAt(thing, "validThrough"),
  });
}

function readEvent(page: Page, thing: Thing | undefined): Fields | undefined {
  const when = /^(?:when|date|starts?|date (?:and|&) time|wann|datum|fecha)$/i;
  if (!thing && !page.cells.some(({ text }) => ATTEND.test(text))) return undefined;
  const location = placeAt(thing, "location") ?? page.labelled(PLACE);
  const date = dateAt(thing, "startDate") ?? shownDate(page, when);
  if (!thing && !(location && date)) return undefined;
  const offer = declaredOffer(thing, page);
  const [shown] = offer.amount
    ? []
    : pricesIn(page.labelled(/^(?:price|cost|tickets?|admission)$/i) ?? "", page.locale);
  const { amount, upTo, currency } = shown ?? offer;
  return described(page, thing, {
    price: amount,
    currency: amount && currency,
    max_price: upTo,
    date,
    end_date: dateAt(thing, "endDate"),
    location,
    organizer: textAt(thing, "organizer") ?? page.labelled(/^(?:organi[sz]er|hosted by)$/i),
    availability: offer.availability,
  });
}

/** Each type of record, with its types in schema.org. */
export const READERS = [
  { type: "recipe", declaredAs: /^Recipe$/, read: readRecipe },
  { type: "job", declaredAs: /^JobPosting$/, read: readJob },
  { type: "event", declaredAs: /Event$|^Festival$/, read: readEvent },
] as const;

/** The length of the paragraphs that are in no menu and no link. */
export function proseOf({ cells }: Page, isLeftOut: (element: Element) => boolean = () => false): number {
  return cells
    .filter(
      ({ text, element }) => text.length > 100 && !closest(element, (at) => isLink(at) || isAside(at) || isLeftOut(at)),
    )
    .reduce((total, { text }) => total + text.length, 0);
}

export function readArticle(page: Page): Fields | undefined {
  if (page.things.some((each) => hasType(each, /^(?:DiscussionForumPosting|QAPage)$/))) return undefined;
  const thing = declared(page, /Article$|^BlogPosting$|^Report$/);
  const { published, modified } = page.declared.metadata;
  const date = dateAt(thing, "datePublished") ?? published ?? shownDate(page, /^(?:posted|published)(?: on)?$/i);
  const author = authorOf(page, thing);
  // Many sites call each of their pages an article for the sake of link previews.
  const signs = [date, author, page.meta("og:type") === "article"].filter(Boolean).length;
  if (!thing && (signs < 2 || !date || !page.heading)) return undefined;
  return described(page, thing, {
    date,
    modified,
    author,
    section: textAt(thing, "articleSection") ?? page.meta("article:section"),
  });
}
