// Which currency a sign stands for.

/** What a page tells about how to read its prices. */
export interface Locale {
  /** A BCP 47 tag. */
  language?: string;
  /** The top-level domain, in capitals. */
  domain?: string;
  /** The currency that its markup declares. */
  currency?: string;
  /** The country that it is meant for, by an address such as `/en-ca/` or `ca.example.com`, or by Open Graph. */
  edition?: string;
  /** The currencies that it names: in a sentence such as "All prices are in CAD", in scripts, and beside amounts. */
  named?: Record<"stated" | "scripted" | "marked", readonly string[]>;
}

function pairs(list: string): Map<string, string> {
  return new Map(list.split(/\s+/).map((pair) => pair.split("=") as [string, string]));
}

const SIGNS =
  pairs(`€=EUR euro=EUR euros=EUR Euro=EUR eur=EUR £=GBP ₹=INR ₽=RUB руб=RUB р.=RUB ₩=KRW 원=KRW ₺=TRY TL=TRY
  ₪=ILS ש"ח=ILS ₴=UAH грн=UAH ₸=KZT тг=KZT тенге=KZT ₫=VND đ=VND ฿=THB บาท=THB ₱=PHP ₦=NGN ৳=BDT ₾=GEL ₼=AZN zł=PLN Kč=CZK
  Ft=HUF lei=RON Lei=RON лв=BGN kn=HRK дин=RSD Rp=IDR RM=MYR 円=JPY 元=CNY RMB=CNY Fr.=CHF S/=PEN KSh=KES Ksh=KES KD=KWD
  ر.س=SAR د.إ=AED ج.م=EGP د.ك=KWD R$=BRL US$=USD U$S=USD usd=USD C$=CAD CA$=CAD CDN$=CAD A$=AUD AU$=AUD NZ$=NZD
  HK$=HKD S$=SGD MX$=MXN NT$=TWD`);
/** Signs that several currencies share, by country. */
const SHARED: Record<string, Map<string, string>> = {
  $: pairs(`US=USD GOV=USD EDU=USD PR=USD EC=USD SV=USD CA=CAD AU=AUD NZ=NZD MX=MXN AR=ARS CL=CLP CO=COP UY=UYU SG=SGD
    HK=HKD TW=TWD DO=DOP JM=JMD TT=TTD FJ=FJD`),
  "¥": pairs("JP=JPY CN=CNY"),
  kr: pairs("SE=SEK NO=NOK DK=DKK IS=ISK"),
  Rs: pairs("IN=INR PK=PKR LK=LKR NP=NPR"),
  R: pairs("ZA=ZAR"),
};
export const CODES =
  `USD EUR GBP JPY CNY INR CAD AUD NZD CHF SEK NOK DKK ISK PLN CZK HUF RON BGN RSD RUB UAH KZT TRY ILS AED SAR
  QAR KWD BHD OMR JOD TND EGP MAD ZAR NGN KES BRL MXN ARS CLP COP PEN UYU KRW TWD HKD SGD MYR THB IDR VND PKR BDT LKR`.split(
    /\s+/,
  );
export const ALL_SIGNS = [...SIGNS.keys(), ...Object.keys(SHARED), ...CODES];

// The texts of neighbouring elements touch, so a code is not always a word of its own.
const CODE = `(?<![A-Z])(${CODES.join("|")})(?![a-z]|[A-Z]{2})`;
const STATED = new RegExp(
  String.raw`(?:[Pp]ri(?:ces|x)|[Pp]re(?:cios|ise)|[Aa]mounts|[Cc]urrency)\b[\p{Ll} ]{0,40}?(?: (?:in|en) |: ?)\$?${CODE}`,
  "gu",
);
const SCRIPTED = /currency(?:_?code)?\\?["']? ?[:=] ?(?:\{"active":)?\\?["']([a-z]{3})\\?["']/gi;
const MARKED = new RegExp(
  String.raw`${CODE} ?[$¥\d]|[$¥][\d., ]{0,14}\(?${CODE}|\d ?${CODE}|(?<![A-Z])([A-Z]{1,3}\$) ?\d|\d ?([円元])`,
  "g",
);

export function currenciesNamed(text: string, scripts: readonly string[]): Locale["named"] {
  const found = (pattern: RegExp, texts: readonly string[]): string[] => {
    const signs = texts.flatMap((each) => Array.from(each.matchAll(pattern), (match) => match.slice(1).find(Boolean)!));
    return [...new Set(signs.map((sign) => SIGNS.get(sign) ?? sign.toUpperCase()))];
  };
  return { stated: found(STATED, [text]), scripted: found(SCRIPTED, scripts), marked: found(MARKED, [text]) };
}

/** A language of one country, such as Japanese, tells it. English does not, though its likeliest is the US. */
function countryOf(language: string | undefined): string | undefined {
  try {
    const locale = new Intl.Locale(language ?? "");
    return locale.language === "en" ? locale.region : locale.maximize().region;
  } catch {
    return undefined;
  }
}

/** Undefined for a shared sign, if the page does not tell or contradicts itself. */
export function currencyOf(sign: string, locale: Locale): string | undefined {
  const shared = SHARED[sign];
  if (!shared) return SIGNS.get(sign.replace(" ", "")) ?? sign;
  const { language, domain = "", edition = "", currency, named } = locale;
  const possible = [...shared.values()];
  const sole = (codes: readonly (string | undefined)[] = []): string | undefined => {
    const fitting = new Set(codes.filter((code) => code && possible.includes(code)));
    return fitting.size === 1 ? [...fitting][0] : undefined;
  };
  // ".co" is sold to all the world.
  const ofDomain = domain === "CO" && !language?.startsWith("es") ? undefined : shared.get(domain);
  const known = sole([currency]) ?? sole(named?.stated) ?? ofDomain ?? sole(named?.scripted);
  // Many programs write "en-US" wherever they run, and a mark may be that of the one foreign price.
  return known ?? sole([shared.get(edition), shared.get(countryOf(language) ?? ""), sole(named?.marked)]);
}
