import { expect, test } from "vitest";
import type { Locale } from "./currencies.js";
import { pricesIn } from "./prices.js";

const read = (text: string, locale: Locale = {}) =>
  pricesIn(text, locale).map(({ amount, upTo, currency }) => [amount, upTo, currency].filter(Boolean).join(" "));

test.each<[string, string, Locale?]>([
  ["$1,299.00", "1299.00"],
  ["1.299,00 €", "1299.00 EUR"],
  ["1 299,5 zł", "1299.5 PLN"],
  ["CHF 1’299.–", "1299 CHF"],
  ["€ 12,-", "12 EUR"],
  ["12€99", "12.99 EUR"],
  ["1.299 €", "1299 EUR"],
  ["0,125 €", "0.125 EUR"],
  ["₹1,23,456", "123456 INR"],
  ["Rs. 499", "499 PKR", { domain: "PK" }],
  ["R$ 1.759,99", "1759.99 BRL"],
  ["$24.990", "24990 CLP", { domain: "CL", language: "es" }],
  ["$3.499", "3.499 USD", { language: "en-US" }],
  ["$20", "20 CAD", { language: "fr-CA" }],
  ["19,99 $", "19.99 CAD", { domain: "CA" }],
  ["$20", "20 AUD", { currency: "AUD" }],
  ["$20.00 NZD", "20.00 NZD"],
  ["US $5.95", "5.95 USD"],
  ["KWD 12.500", "12.500 KWD"],
  ["￥１，２００", "1200 JPY", { language: "ja" }],
  ["¥1,200", "1200", { language: "en" }],
  ["¥59.90", "59.90 CNY", { language: "zh" }],
  ["1,980円", "1980 JPY"],
  ["12,000원", "12000 KRW"],
  ["٢٥٠ ر.س", "250 SAR"],
  ["44 890 руб.", "44890 RUB"],
  ["Rp 1.250.000", "1250000 IDR"],
  ["299 kr", "299 SEK", { language: "sv" }],
  ["299 kr", "299"],
  ["$10 - $25.50", "10 25.50"],
  ["10–25 €", "10 25 EUR"],
  ["10,00 € - 25,00 €", "10.00 25.00 EUR"],
  ["$40 - 20%", "40"],
  ["Pack of 2 $5.99", "5.99"],
  ["$3.499", "3.499", { language: "en" }],
])("reads %s as %s", (text, wanted, locale) => {
  expect(read(text, locale)).toEqual([wanted]);
});

test("tells two prices apart", () => {
  expect(read("29,99 € 19,99 €")).toEqual(["29.99 EUR", "19.99 EUR"]);
  expect(read("$29.99 $19.99")).toEqual(["29.99", "19.99"]);
});

test.each(["$1.2M", "£50k", "€3 million", "R 5", "12 kremlins", "TOP 10", "4.5 stars"])("%s is no price", (text) => {
  expect(read(text)).toEqual([]);
});
