// Reads the one product that a page offers: from schema.org, and from what the page shows.
import { oneLine } from "../extract/characters.js";
import { lineOf } from "../extract/text.js";
import { imageSource, webUrl } from "../extract/urls.js";
import { Attribute } from "../html/attributes.js";
import { tagId } from "../html/elements.js";
import { type Element, findAll, HOLDS } from "../html/tree.js";
import { type Cell, closest, isLink, isNamedAsPrice, isOnlyPrice, namesOf, wrappersOf } from "./cells.js";
import { isAside, type List } from "./lists.js";
import { type Offer, offerAt, offerFields, type ShownPrice, shownPrices } from "./offer.js";
import { type Fields, filled, type Page, shareIn } from "./page.js";
import { barePrice, pricesIn } from "./prices.js";
import { hasType, imageAt, ratingOf, type Thing, textAt, thingsAt } from "./things.js";

const PRODUCT = /^(?:product|ProductGroup|ProductModel|IndividualProduct|Vehicle|Car)$/i;
const BUY =
  /^\W*(?:add(?: item)? to (?:my |shopping )?(?:cart|bag|basket|trolley|order)|buy(?: it)?(?: now)?$|pre-?order|in den (?:warenkorb|einkaufswagen)|(?:jetzt |sofort-)?kaufen|ajouter au panier|acheter|achat immédiat|aggiungi al carrello|acquista|compra(?:r|lo)?\b|(?:añadir|agregar) (?:al?|a la) (?:carr|cesta|bolsa)|adicionar ao (?:carrinho|cesto)|in (?:de |het |mijn )?winkel|(?:dodaj )?do koszyka|do košíku|lägg i (?:varu|kund)|læg i kurv|legg i handle|lisää ostoskoriin|adaug[aă] [iî]n co[sș]|kosárba|sepete ekle|(?:добавить )?в корзину|купит[ьи]|הוס(?:ף|פה) לסל|أضف إلى|カートに|加入购物车|장바구니)/i;
const SOLD_OUT =
  /out of stock|sold out|(?:currently|temporarily) unavailable|^unavailable|no longer available|not in stock|^discontinued|listing (?:has|was) ended|ausverkauft|nicht (?:mehr )?(?:verfügbar|lieferbar|auf lager|vorrätig)|rupture de stock|épuisé|^(?:\S+ ){0,2}indisponible|non (?:è più )?disponibile|esaurito|agotado|sin stock|^(?:\S+ )?no disponible|esgotado|indisponível|uitverkocht|niet (?:op voorraad|leverbaar)|niedostępny|vyprodáno|slut i lager|udsolgt|utsolgt|stoc epuizat|tükendi|stokta yok|нет в наличии|немає в наявності|אזל|在庫切れ|売り切れ|缺货|품절/i;
const IN_STOCK =
  /\bin[- ]stock\b|^available(?: now| online)?\W*$|\d available|auf lager|lieferbar|vorrätig|en stock|^disponib(?:le|ile)\W*$|disponibilità immediata|em (?:stock|estoque)|op voorraad|dostępny|skladem|i lager|på lager|[iî]n stoc\b|stokta|в наличии|в наявності|במלאי|在庫あり|有货/i;
const NUMBER = String.raw`(?:#|no\b\.?|nr\b\.?|n[°º]|num(?:ber|mer)\b|code\b|id\b)`;
const SKU_LABEL = new RegExp(
  String.raw`^(?:\p{L}+ )?(?:sku(?: ?${NUMBER})?|asin|(?:item|product|article|artikel|art\.?|stock|catalog(?:ue)?|cat\.?|web|style|bestell|produkt|post(?:ing)?|ad|listing)[ -]?${NUMBER}|` +
    String.raw`r[eé]f(?:[eé]rence|erencia|erência)?\b\.?|(?:c[oó]d(?:igo|ice|e)?\.?|id|kod|kód|n[uú]m[eé]ro)(?: d\p{L}{1,4})? (?:l')?(?:produ\p{L}+|prodotto|art[ií]c\p{L}+|objet|oggetto)|c[oó]d(?:igo|ice)\b|varenummer|tuotenumero|артикул|код(?: товар[ау])?|מק"ט|קוד מוצר|商品番号|商品コード|品番|货号|상품코드)` +
    String.raw`[\s:：#.\u200e\u200f]*(.*)$`,
  "iu",
);
const CODE = /^(?=\D*\d|[A-Z_-]{4,}$)[\p{L}\d][\p{L}\d_./-]{1,38}[\p{L}\d]$/u;
/** The price and the button stand within this many cells of the product's name. */
const REACH = 150;

/** Of several products, only one that has the page's name is what the page is about. */
function declaredProduct(page: Page): Thing | undefined {
  const products = page.things.filter((thing) => hasType(thing, PRODUCT));
  const nameOf = (product: Thing): string => textAt(product, "name") ?? "";
  const title = `${page.title} ${page.declared.title}`;
  const fitOf = (name: string): number => shareIn(name, title) + shareIn(page.title, name);
  const names = [...new Set(products.map(nameOf))].filter(Boolean).sort((a, b) => fitOf(b) - fitOf(a));
  if (names.length > 1 && (fitOf(names[0]!) < 1.2 || shareIn(names[0]!, title) < 0.7)) return undefined;
  // A shop and its review service often each describe the product in part.
  const own = products.filter((product) => names.length <= 1 || fitOf(nameOf(product)) >= fitOf(names[0]!) - 0.1);
  const parts = own.toSorted((a, b) => Number("offers" in a) - Number("offers" in b) || own.indexOf(b) - own.indexOf(a));
  return parts.length > 0 ? Object.assign({}, ...parts) : undefined;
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
  return /in.?stock|limited|only|pre.?(?:order|sale)|back.?order|to.?order|^available/i.test(stated ?? "") ? "InStock" : undefined;
}

/** schema.org asks for a decimal point, but shops also put there what they show. */
function amountOf(stated: string | undefined, page: Page, shown: readonly ShownPrice[]): string | undefined {
  if (stated === undefined) return undefined;
  const local = (barePrice(stated, page.locale) ?? pricesIn(stated, page.locale)[0])?.amount;
  const isShown = shown.some(({ amount }) => amount === local);
  const amount = /^\d+(?:\.\d+)?$/.test(stated) && !isShown ? stated.replace(/(\.\d\d)(?:0+|0{4}\d+)$/, "$1") : local;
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
        currency: /^[A-Z]{3}$/.exec((textAt(offer, "priceCurrency") ?? textAt(terms, "priceCurrency"))?.toUpperCase() ?? "")?.[0],
        availability: availabilityOf(textAt(offer, "availability")),
        sku: textAt(offer, "sku") ?? textAt(variant, "sku"),
        isNamed: page.url.includes("?") && page.urls.resolve(textAt(offer, "url") ?? textAt(variant, "url")) === page.url,
      };
    });
  });
  const narrowed = (offers: typeof all, test: (offer: (typeof all)[0]) => unknown): typeof all =>
    offers.some(test) ? offers.filter(test) : offers;
  const named = narrowed(all, ({ isNamed }) => isNamed);
  const offered = narrowed(named, ({ availability }) => availability !== "OutOfStock");
  const priced = narrowed(narrowed(offered, ({ amount }) => amount), ({ currency }) => currency === page.locale.currency);
  const lowest = priced.reduce((low, offer) => (Number(offer.amount) < Number(low.amount) ? offer : low));
  const upTo = priced.map((offer) => offer.upTo ?? offer.amount).sort((a, b) => Number(b) - Number(a))[0];
  const stated = narrowed(named, ({ availability }) => availability).map(({ availability }) => availability);
  return {
    ...lowest,
    upTo: Number(upTo) > Number(lowest.amount) ? upTo : undefined,
    availability: stated.includes("InStock") ? "InStock" : stated[0],
  };
}

/** What a page shows about its own product, as against those that it recommends or lists. */
class Showcase {
  readonly prices: ShownPrice[];
  readonly #page: Page;
  /** The place of the heading among the page's cells. */
  readonly #start: number;
  readonly #foreign = new Map<Element, boolean>();

  constructor(page: Page) {
    this.#page = page;
    const { cells, heading, title } = page;
    this.#start = Math.max(0, cells.findIndex(({ element, text }) => (heading ? heading.contains(element) : text.length > 8 && title.startsWith(text))));
    this.prices = shownPrices(cells).filter(({ cell, amount }) => Number(amount) > 0 && this.isOwn(cell.element));
  }

  isOwn(element: Element): boolean {
    const anchor = this.#page.cells[this.#start]?.element ?? element;
    for (let at = element; !at.contains(anchor); at = at.parent!) {
      if (!this.#foreign.has(at)) this.#foreign.set(at, (isAside(at) && !/sidebar/.test(namesOf(at)) && at.name !== "aside") || this.#isCard(at));
      if (this.#foreign.get(at)) return false;
    }
    return true;
  }

  /** One of several alike, each with a picture or a heading that leads to another page. */
  #isCard(element: Element): boolean {
    if (!(element.holds & HOLDS.link) || !(element.holds & (HOLDS.image | HOLDS.heading)) || element.size > 600) return false;
    const kindOf = ({ name, className = "" }: Element): string => name + className.replace(/\d+/g, "").split(" ", 1)[0];
    const isAlike = (other: Element): boolean => other !== element && other.holds === element.holds && kindOf(other) === kindOf(element);
    const leads = (link: Element): boolean =>
      isLink(link) && !/^(?:#|javascript:)/.test(link.href!) && (link.holds & (HOLDS.image | HOLDS.heading) || closest(link, (at) => at.isHeading, element) || link.size > 15) !== false;
    return element.parent!.child(isAlike) !== undefined && (leads(element) || findAll(element, leads).length > 0);
  }

  /** Cells before the heading count as further away. */
  distance(at: number): number {
    return at >= this.#start ? at - this.#start : 8 * (this.#start - at);
  }

  /** Its own cells near the heading, in their order. */
  get cells(): Cell[] {
    return this.#page.cells.filter(({ element }, at) => this.distance(at) <= REACH && this.isOwn(element));
  }

  offer(): Offer | undefined {
    const scoreOf = ({ cell, at, role, start, end }: ShownPrice): number =>
      (isNamedAsPrice(cell.element) ? 3 : 0) +
      (isOnlyPrice(cell) ? 1.5 : cell.text.length - (end - start) < 15 ? 0.5 : -2) +
      (role === "sale" ? 0.5 : 0) -
      (closest(cell.element, (around) => isLink(around) || around.name === "label") ? 2.5 : 0) -
      Math.log2(1 + this.distance(at) / 8);
    const scored = this.prices.filter(({ role }) => role !== "other").map((price) => ({ price, score: scoreOf(price) }));
    const likely = scored.filter(({ score }) => score > -0.5).sort((a, b) => b.score - a.score);
    return likely.slice(0, 5).flatMap(({ price }) => offerAt(price, this.prices) ?? []).at(0);
  }

  /** Its buttons that put something in a basket. */
  buttons(): Element[] {
    const controls = this.#page.tree.having({ tags: ["button", "input", "a"].map(tagId) }).filter((control) => {
      const label = control.name === "input" ? control.attributes.value : control.size < 40 ? lineOf(control) : "";
      return BUY.test(label ?? "") || (control.name !== "a" && /add-?to-?(?:cart|bag|basket)/.test(namesOf(control)));
    });
    return controls.filter((control) => !closest(control, ({ dropped }) => dropped) && this.isOwn(control));
  }

  /** What its words say, leaving out those about one size among others. */
  statedAvailability(): string | undefined {
    const isChoice = (around: Element): boolean => around.name === "label" || /swatch|size|variant|option/.test(namesOf(around));
    for (const { text, element } of this.cells) {
      if (text.length > 70 || /\b(?:when|if|wenn|sobald)\b|\?/i.test(text) || wrappersOf(element, 10).some(isChoice)) continue;
      if (SOLD_OUT.test(text)) return "OutOfStock";
      if (IN_STOCK.test(text)) return "InStock";
    }
    return undefined;
  }

  /** The code beside a label such as "Item no.". One that is called SKU comes first. */
  labelledSku(): string | undefined {
    const { cells } = this.#page;
    const found = cells.flatMap(({ text, element }, at) =>
      (text.length > 80 ? [] : text.split(/ [|•·] /)).flatMap((part) => {
        const [, own] = SKU_LABEL.exec(part.replace(/^\W+(?=\w)|\)$/g, "")) ?? [];
        const code = own === "" ? cells[at + 1]?.text.replace(/^[\s:#\u200e\u200f]+/, "") : own;
        if (!code || !CODE.test(code) || /^(?:model|manufacturer|mfr|mfg|hersteller|supplier)/i.test(part) || !this.isOwn(element)) return [];
        return { code, isSku: /sku/i.test(part) };
      }),
    );
    return (found.find(({ isSku }) => isSku) ?? found[0])?.code;
  }

  /** A code that its form or its markup carries under a plain name, or that the address has as well. */
  markedSku(): string | undefined {
    const inUrl = new Set(URL.parse(this.#page.url)?.pathname.match(/(?=[A-Z]*\d)[A-Z\d]{5,}(?![a-z])/g));
    let fallback: string | undefined;
    for (const element of this.#page.tree.elements) {
      if (!element.values.some((value) => value.length < 41 && CODE.test(value))) continue;
      const { attributes } = element;
      const named = element.name === "input" ? [[attributes.name ?? attributes.id ?? "", attributes.value]] : Object.entries(attributes);
      for (const [name = "", code = ""] of named) {
        if (/^(?:data-)?(?:product-?)?sku$/i.test(name) && CODE.test(code) && this.isOwn(element)) return code;
        if (inUrl.has(code) && /sku|asin|product|item|pid|article/i.test(name)) fallback ??= code;
      }
    }
    return fallback;
  }
}

function skuOf(page: Page, showcase: Showcase, product: Thing | undefined, offer: DeclaredOffer): string | undefined {
  const declared = (offer.sku ?? textAt(product, "sku"))?.replace(/^sku:? ?/i, "");
  // Shops declare their database's keys too. The code that a customer sees and quotes comes first.
  if (declared && CODE.test(declared) && page.cells.some(({ text }) => text === declared || text.endsWith(` ${declared}`))) return declared;
  return (
    showcase.labelledSku() ??
    declared ??
    textAt(product, "productID", "productGroupID")?.replace(/^sku:/i, "") ??
    page.meta("product:retailer_item_id", "product:retailer_part_no") ??
    showcase.markedSku()
  );
}

/** The picture that the page names for itself, or one with its title as the description. */
export function imageOf(page: Page, thing: Thing | undefined): string | undefined {
  const isOfIt = (image: Element): boolean => image.name === "img" && shareIn(page.title, oneLine(image.attribute(Attribute.Alt))) > 0.7;
  const shown = (): string | undefined => findAll(page.tree.root, isOfIt, HOLDS.image).map(imageSource).find(Boolean);
  return webUrl(page.urls.resolve(imageAt(thing) ?? page.meta("og:image") ?? shown()));
}

/** `list` is the page's weightiest, if its items have prices. */
export function readProduct(page: Page, list: List | undefined): Fields | undefined {
  const product = declaredProduct(page);
  const showcase = new Showcase(page);
  const declared = declaredOffer(product, page, showcase.prices);
  declared.amount ??= amountOf(page.meta("product:sale_price:amount", "product:price:amount", "og:price:amount"), page, showcase.prices);
  const isListed = (element: Element): boolean => list?.items.some(({ first }) => first.contains(element)) === true;
  const found = showcase.offer();
  const buttons = showcase.buttons();
  const stated = showcase.statedAvailability();
  const isShown = found !== undefined && !isListed(found.price.cell.element);
  const labelledSku = showcase.labelledSku();

  const isClose = isShown && showcase.distance(found.price.at) <= 20 && isNamedAsPrice(found.price.cell.element) && isOnlyPrice(found.price.cell);
  const isAlone = new Set(showcase.prices.filter(({ role, at }) => role !== "other" && showcase.distance(at) < REACH).map(({ amount }) => amount)).size <= 2;
  const signs =
    (product ? (list && !declared.sku && (!declared.amount || declared.upTo) ? 0 : declared.amount || declared.sku ? 3 : 1) : 0) +
    (/^(?:og:)?product(?:\.item)?$/i.test(page.meta("og:type") ?? "") ? 1.5 : 0) +
    (isShown || declared.amount ? 1 : 0) +
    (isClose ? (isAlone ? 2 : 1) : 0) +
    (buttons.length <= 4 && buttons.some((button) => !isListed(button)) ? 1.5 : 0) +
    (labelledSku ? 1.5 : 0) +
    (stated === "OutOfStock" && !list ? 0.5 : 0);
  if (signs < 2.5) return undefined;

  // Markup is sometimes left at the price from before a sale.
  const same = showcase.prices.filter(({ amount, role }) => Number(amount) === Number(declared.amount) && role !== "other");
  const confirmed = same.find(({ role }) => role === "current" || role === "sale") ?? same[0];
  const offer = declared.amount ? confirmed && offerAt(confirmed, showcase.prices) : found;
  const price: Partial<Fields> = offer && (!declared.amount || offer.regular?.amount === confirmed?.amount)
      ? offerFields(offer)
      : { price: declared.amount, currency: offer?.price.currency, max_price: declared.upTo, regular_price: offer?.price === confirmed ? offer?.regular?.amount : undefined };
  const canBuy = buttons.some(({ attributes }) => attributes.disabled === undefined);
  return filled({
    title: textAt(product, "name") ?? page.title,
    url: webUrl(page.url),
    image: imageOf(page, product),
    ...price,
    currency: price.price && ((declared.amount && (declared.currency ?? page.locale.currency)) || price.currency),
    sku: skuOf(page, showcase, product, declared),
    availability:
      declared.availability ??
      availabilityOf(page.meta("product:availability", "og:availability", "availability")) ??
      (canBuy ? "InStock" : (stated ?? (declared.amount && "InStock"))),
    brand: textAt(product, "brand", "manufacturer") ?? page.meta("product:brand") ?? page.labelled(/^(?:brand|marke|marque|marca)$/i, (_, { element }) => showcase.isOwn(element)),
    gtin: textAt(product, "gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn"),
    ...ratingOf(product),
    description: textAt(product, "description") ?? page.declared.metadata.description,
  });
}
