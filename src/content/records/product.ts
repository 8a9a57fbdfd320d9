// Reads the one product that a page offers: from schema.org, and from what the page shows.

import { oneLine } from "../extract/characters.js";
import { imageSource, webUrl } from "../extract/urls.js";
import { Attribute } from "../html/attributes.js";
import { type Element, findAll, HOLDS } from "../html/nodes.js";
import { type Cell, closest, isNamedAsPrice, namesOf } from "./cells.js";
import { dateIn } from "./dates.js";
import { type List, stepOf } from "./lists.js";
import { offerAt, offerFields, type ShownPrice } from "./offer.js";
import { type Fields, filled, type Page, shareIn } from "./page.js";
import { barePrice, pricesIn } from "./prices.js";
import { CLOSE, CODE, REACH, Showcase, statedIn } from "./showcase.js";
import { hasType, imageAt, ratingOf, type Thing, textAt, thingsAt } from "./things.js";
import { AWAITED } from "./words.js";

const PRODUCT = /^(?:product|ProductGroup|ProductModel|IndividualProduct|Vehicle|Car)$/i;
/** These are products only where they are offered. */
const WORK = /^(?:Book|MusicAlbum|VideoGame|VisualArtwork)$/;
const PRODUCT_PATH = /\/(?:produ[a-z]+|prodotto|item|p|dp|pdp?)(?:\/\w|\.\w+\?)/i;
/** A brand, an author or a date stands within this many cells of the name. */
const BESIDE = 8;
/** A page that declares more products is a list. */
const MAX_DECLARED = 100;
/** Weights of signs. A name with a price beside it is likely a product, but a ticket or a job's pay looks the same. */
const [LIKELY, SURE] = [2.5, 4.5];

const nameOf = (product: Thing): string => textAt(product, "name") ?? "";
const isSaidToBeProduct = (page: Page): boolean => /^(?:og:)?product(?:\.item)?$/i.test(page.meta("og:type") ?? "");
const isProduct = (thing: Thing): boolean => hasType(thing, PRODUCT) || (hasType(thing, WORK) && "offers" in thing);

/** The declarations of what the page is about. Its title may be the shop's, or in another language than they are. */
function ownProducts(page: Page, showcase: Showcase): Thing[] {
  const products = page.things.filter(isProduct).slice(0, MAX_DECLARED);
  const title = `${page.title} ${page.declared.title}`;
  const fitOf = (name: string): number => shareIn(name, title) + shareIn(page.title, name);
  const names = [...new Set(products.map(nameOf))].filter(Boolean).sort((a, b) => fitOf(b) - fitOf(a));
  const [best = ""] = names;
  if (names.length > 1 && fitOf(best) >= 1.2 && shareIn(best, title) >= 0.7)
    return products.filter((product) => fitOf(nameOf(product)) >= fitOf(best) - 0.1);
  if (names.length <= 1) {
    const isShown = (product: Thing): boolean =>
      showcase.buttons.length > 0 &&
      Number(declaredOffer(product, page).amount) === Number(showcase.offer?.price.amount);
    if (page.isAbout(best) || isSaidToBeProduct(page) || products.some(isShown)) return products;
  }
  const here = products.filter((product) => {
    const sku = textAt(product, "sku") ?? "";
    const urls = [product, ...thingsAt(product, "offers")].map((thing) => textAt(thing, "url"));
    return urls.some((url) => page.isAt(url)) || (sku.length > 4 && page.url.includes(sku));
  });
  return new Set(here.map(nameOf)).size === 1 ? here : [];
}

function declaredProduct(page: Page, showcase: Showcase): Thing | undefined {
  // A shop and its review service often each describe the product in part.
  const parts = ownProducts(page, showcase)
    .reverse()
    .sort((a, b) => Number("offers" in a) - Number("offers" in b));
  // Microdata often ends before the price does, which leaves the offer by itself.
  const strays = page.things.filter((thing) => hasType(thing, /^(?:Aggregate)?Offer$/));
  return parts.length > 0 ? Object.assign({ offers: strays.length === 1 ? strays : [] }, ...parts) : undefined;
}

interface DeclaredOffer {
  amount?: string;
  upTo?: string;
  currency?: string;
  availability?: string;
  sku?: string;
}

function availabilityOf(stated: string | undefined): string | undefined {
  if (/out.?of.?stock|sold.?out|discontinued|^oos$/i.test(stated ?? "")) return "OutOfStock";
  return /in.?stock|limited|only|pre.?(?:order|sale)|back.?order|to.?order|^available/i.test(stated ?? "")
    ? "InStock"
    : undefined;
}

/** schema.org asks for a decimal point, but shops also put there what they show. */
function amountOf(stated: string | undefined, page: Page, shown: readonly ShownPrice[]): string | undefined {
  if (stated === undefined) return undefined;
  const local = (barePrice(stated, page.locale) ?? pricesIn(stated, page.locale)[0])?.amount;
  const isShown = shown.slice(0, REACH).some(({ amount }) => amount === local);
  // Such as 19.9900, or 19.989999 from a program's arithmetic.
  const exact = /\.\d\d(?:0+|\d{5,})$/.test(stated) ? Number(stated).toFixed(2) : stated;
  const amount = /^\d+(?:\.\d+)?$/.test(stated) && !isShown ? exact : local;
  return Number(amount) > 0 ? amount : undefined;
}

/** Of variants, the one that the address names; or else the range of those that can be had. */
export function declaredOffer(thing: Thing | undefined, page: Page, shown: readonly ShownPrice[] = []): DeclaredOffer {
  const all = [thing, ...thingsAt(thing, "hasVariant")].flatMap((variant) => {
    const offers = thingsAt(variant, "offers").flatMap((offer) => [offer, ...thingsAt(offer, "offers")]);
    return (offers.length > 0 ? offers : [variant]).map((offer) => {
      const terms = thingsAt(offer, "priceSpecification").find((each) => !textAt(each, "priceType"));
      return {
        amount: amountOf(textAt(offer, "price", "lowPrice") ?? textAt(terms, "price", "minPrice"), page, shown),
        upTo: amountOf(textAt(offer, "highPrice"), page, shown),
        currency: /^[A-Z]{3}$/.exec(
          (textAt(offer, "priceCurrency") ?? textAt(terms, "priceCurrency"))?.toUpperCase() ?? "",
        )?.[0],
        availability: availabilityOf(textAt(offer, "availability")),
        sku: textAt(offer, "sku") ?? textAt(variant, "sku"),
        isNamed:
          page.url.includes("?") && page.urls.resolve(textAt(offer, "url") ?? textAt(variant, "url")) === page.url,
      };
    });
  });
  const narrowed = (offers: typeof all, test: (offer: (typeof all)[0]) => unknown): typeof all =>
    offers.some(test) ? offers.filter(test) : offers;
  const named = narrowed(all, ({ isNamed }) => isNamed);
  const offered = narrowed(named, ({ availability }) => availability !== "OutOfStock");
  const priced = narrowed(
    narrowed(offered, ({ amount }) => amount),
    ({ currency }) => currency === page.locale.currency,
  );
  const lowest = priced.reduce((low, offer) => (Number(offer.amount) < Number(low.amount) ? offer : low));
  const upTo = priced.map((offer) => offer.upTo ?? offer.amount).sort((a, b) => Number(b) - Number(a))[0];
  const stated = narrowed(named, ({ availability }) => availability).map(({ availability }) => availability);
  return {
    ...lowest,
    upTo: Number(upTo) > Number(lowest.amount) ? upTo : undefined,
    availability: stated.includes("InStock") ? "InStock" : stated[0],
  };
}

function skuOf(page: Page, showcase: Showcase, product: Thing | undefined, offer: DeclaredOffer): string | undefined {
  const declared = (offer.sku ?? textAt(product, "sku"))?.replace(/^sku:? ?/i, "");
  // Shops declare their database's keys too. The code that a customer sees and quotes comes first.
  if (
    declared &&
    CODE.test(declared) &&
    page.cells.some(({ text }) => text === declared || text.endsWith(` ${declared}`))
  )
    return declared;
  return (
    showcase.sku ??
    declared ??
    textAt(product, "productID", "productGroupID")?.replace(/^sku:/i, "") ??
    page.meta("product:retailer_item_id", "product:retailer_part_no") ??
    showcase.markedSku()
  );
}

/** The picture that the page names for itself, or one with its title as the description. */
export function imageOf(page: Page, thing: Thing | undefined): string | undefined {
  const isOfIt = (image: Element): boolean =>
    image.name === "img" && shareIn(page.title, oneLine(image.attribute(Attribute.Alt))) > 0.7;
  const shown = (): string | undefined => findAll(page.tree.root, isOfIt, HOLDS.image).map(imageSource).find(Boolean);
  return webUrl(page.urls.resolve(imageAt(thing) ?? page.meta("og:image") ?? shown()));
}

/** The declared price holds. What the page shows adds the tax and the former price, and tells the chosen variant. */
function priceOf(page: Page, showcase: Showcase, declared: DeclaredOffer): Record<string, string | undefined> {
  const { offer: shown, prices } = showcase;
  const [low, high] = [Number(declared.amount), Number(declared.upTo)];
  // What is sold out often shows no price, and then the nearest is another product's.
  const isOwn = shown && (showcase.status !== "OutOfStock" || showcase.distance(shown.price.at) <= CLOSE);
  if (!declared.amount) return isOwn ? offerFields(shown) : {};
  const same = prices.filter(({ amount, role }) => Number(amount) === low && role !== "other");
  const confirmed = same.find(({ role }) => role === "current" || role === "sale") ?? same[0];
  const currency = declared.currency ?? confirmed?.currency ?? page.locale.currency;
  const amount = Number(shown?.price.amount);
  const isWithTax =
    !confirmed &&
    isOwn &&
    showcase.distance(shown.price.at) <= CLOSE + 5 &&
    (shown.price.currency ?? currency) === currency &&
    amount > 1.04 * low &&
    amount < 1.28 * low;
  if (shown && (isWithTax || (amount > low && amount <= high))) return { ...offerFields(shown), currency };
  const offer = confirmed && offerAt(confirmed, prices);
  // Markup is sometimes left at the price from before a sale.
  if (offer && offer.regular === confirmed) return { ...offerFields(offer), currency };
  const regular = offer?.price === confirmed ? offer?.regular : undefined;
  return { price: declared.amount, currency, max_price: declared.upTo, regular_price: regular?.amount };
}

/** It has a few words beside it at most, such as "Price:" or "incl. VAT". */
function isLonePrice({ text, prices }: Cell): boolean {
  return prices.reduce((rest, { start, end }) => rest - (end - start), text.length) < 15;
}

/** Weighs the signs that a page offers one product. */
function weightOf(
  page: Page,
  showcase: Showcase,
  product: Thing | undefined,
  declared: DeclaredOffer,
  list: List | undefined,
): number {
  const parents = new Set(list?.items.map(({ first }) => first.parent));
  const isListed = (element: Element): boolean =>
    closest(element, (at) => parents.has(at.parent) && stepOf(at) === stepOf(list!.items[0]!.first)) !== undefined;
  const { offer, buttons, sku, prices } = showcase;
  const price = offer && !isListed(offer.price.cell.element) ? offer.price : undefined;
  const distance = price ? showcase.distance(price.at) : Number.POSITIVE_INFINITY;
  const isClose =
    price &&
    page.heading &&
    isLonePrice(price.cell) &&
    !price.upTo &&
    distance <= (isNamedAsPrice(price.cell.element) ? CLOSE : 5);
  const nearby = new Set(
    prices.filter(({ role, at }) => role !== "other" && showcase.distance(at) <= CLOSE).map(({ amount }) => amount),
  );
  // A category may be declared as a product, with the range of its prices.
  const isCategory = list && !declared.sku && (!declared.amount || declared.upTo);
  const isArticle =
    page.things.some((thing) => hasType(thing, /Article$|^BlogPosting$/)) || /\/(?:blogs?|news)\//.test(page.url);
  const signs: [holds: unknown, weight: number][] = [
    [product && !isCategory, declared.amount || declared.sku ? 3 : 1],
    // Shops say so of their categories too.
    [isSaidToBeProduct(page), list ? 1.5 : LIKELY],
    [!list && PRODUCT_PATH.test(page.url), distance <= CLOSE || sku ? 1.5 : 1],
    [price || declared.amount, 1],
    // Above a long list, it may be one end of a filter.
    [isClose, nearby.size <= 2 && ((list?.items.length ?? 0) <= 12 || distance <= 1) ? 2 : 1],
    [buttons[0] && !isListed(buttons[0]), 1.5],
    [sku, sku && page.url.includes(sku) ? 2.5 : 1.5],
    [showcase.status, 1],
    [list && !page.heading && !product, -1],
    [!product && isArticle, -1],
  ];
  return signs.reduce((total, [holds, weight]) => total + (holds ? weight : 0), 0);
}

const isDisabled = (button: Element): boolean =>
  button.attributes.disabled !== undefined ||
  button.attributes["aria-disabled"] === "true" ||
  /(?:^|[ -])disabled(?: |$)/.test(namesOf(button));

/** What is offered at a price can be had, unless the page says otherwise. A disabled button may only wait for a size. */
function availabilityOn(page: Page, showcase: Showcase, declared: DeclaredOffer): string | undefined {
  const { buttons, status, offer } = showcase;
  const stated =
    declared.availability ??
    availabilityOf(page.meta("product:availability", "og:availability", "availability")) ??
    status;
  if (stated) return stated;
  const cells = showcase.cells(REACH / 2);
  const said = statedIn(cells);
  // A style sheet may hide either the button or the words that contradict it.
  if (!buttons.every(isDisabled)) return said === "OutOfStock" ? undefined : "InStock";
  if (said) return said;
  if (cells.some(({ text }) => AWAITED.test(text))) return "OutOfStock";
  const isOffered = declared.amount || (offer && showcase.distance(offer.price.at) <= CLOSE);
  return isOffered && buttons.length === 0 ? "InStock" : undefined;
}

export interface ReadProduct {
  fields: Fields;
  isDeclared: boolean;
  /** It has more signs of a shop than a name and a price. */
  isSure: boolean;
}

/** `list` is the page's weightiest, if its items have prices. */
export function readProduct(page: Page, list: List | undefined): ReadProduct | undefined {
  const showcase = new Showcase(page);
  const product = declaredProduct(page, showcase);
  const declared = declaredOffer(product, page, showcase.prices);
  declared.amount ??= amountOf(
    page.meta("product:sale_price:amount", "product:price:amount", "og:price:amount"),
    page,
    showcase.prices,
  );
  const weight = weightOf(page, showcase, product, declared, list);
  if (weight < LIKELY) return undefined;
  const named = (name: RegExp): string | undefined =>
    showcase
      .cells(BESIDE)
      .find(({ text, element }) => text.length < 60 && !text.includes(":") && name.test(namesOf(element)))?.text;
  const fields = filled({
    title: textAt(product, "name") ?? page.title,
    url: webUrl(page.url),
    image: imageOf(page, product),
    ...priceOf(page, showcase, declared),
    sku: skuOf(page, showcase, product, declared),
    availability: availabilityOn(page, showcase, declared),
    brand:
      textAt(product, "brand", "manufacturer") ??
      page.meta("product:brand") ??
      named(/\b(?:brand|vendor|manufacturer)\b/) ??
      page.labelled(/^(?:brand|marke|marque|marca)$/i, ({ element }) => showcase.isOwn(element)),
    gtin:
      textAt(product, "gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn") ??
      /^\d{8,14}$/.exec(page.labelled(/^(?:gtin|ean|upc|isbn)(?:-13)?$/i)?.replaceAll("-", "") ?? "")?.[0],
    ...ratingOf(product),
    author: textAt(product, "author") ?? named(/\bauthor\b/),
    date: showcase
      .cells(BESIDE)
      .filter(({ element }) => element.name === "time")
      .map((cell) => dateIn(cell, page.locale.language)?.value)[0],
    description: textAt(product, "description") ?? showcase.description(),
  });
  return { fields, isDeclared: product !== undefined, isSure: weight >= SURE };
}
