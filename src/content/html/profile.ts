import { unescape as decodeEscapes } from "node:querystring";
import { fingerprintOf } from "../../model/hash.js";
import { targetOf } from "../../url/key.js";
import { ProfileField } from "./layout.js";
import { Machine } from "./machine.js";

/** The low two bits of a feature say what it is worth as news. The bits above the third identify it. */
export const FeatureKind = {
  /** Three words in a row within a block, or a whole shorter block. */
  Words: 0,
  /** The same with a number, a word from the page's URL or a link's text in it, which a trap can vary at no cost. */
  Cheap: 1,
  /** An image or other embedded file. */
  Media: 3,
} as const;

export const Feature = {
  KindMask: 3,
  /** Marks a skimmed block. The three bits above it are the binary logarithm of the words that it stands for. */
  Block: 4,
  IdentityMask: ~7,
  /** Of one page. */
  Max: 8192,
} as const;

/** What the guards know of a page's text. Menus, headers and footers that the markup shows as such are left out. */
export interface TextProfile {
  /** Distinct. Only those of the main content, if the page marks most of its text as that. */
  features: Int32Array;
  hasMain: boolean;
  /** Of all the text, the title and the media. Undefined if there is too little of them to tell pages apart. */
  textHash: number | undefined;
  /** The start of the main text's first block. */
  opening: string;
}

const PICTURE_WITH_QUERY = /^[^?]*\.(?:gif|png|jpe?g|webp|avif|svg)\?/i;
const WORDS_TO_TELL_APART = 8;

/** `withBoilerplate` is for a page whose markup leaves no text outside its boilerplate. */
export function beginProfile(machine: Machine, url: string, withBoilerplate: boolean): void {
  const target = targetOf(url);
  const echoes = (target.includes("%") ? `${target} ${decodeEscapes(target)}` : target).replaceAll("&", " ");
  machine.run.beginProfile(machine.setAside(echoes), withBoilerplate);
}

/** `isEmpty`: the text gave no feature, as with a `nav` that is never closed. */
export function endProfile(machine: Machine, title: string): { profile: TextProfile; isEmpty: boolean } {
  const results = machine.run.endProfile(machine.setAside(title)) / 4;
  const field = (which: number): number => machine.words[results + which]!;
  const [features, opening] = [field(ProfileField.Features) / 4, field(ProfileField.Opening)];
  const textHash = (field(ProfileField.HighHash) >>> 11) * 2 ** 32 + (field(ProfileField.LowHash) >>> 0);
  const profile = {
    features: machine.words.slice(features, features + field(ProfileField.Count)),
    hasMain: field(ProfileField.HasMain) === 1,
    textHash: field(ProfileField.Words) >= WORDS_TO_TELL_APART ? textHash : undefined,
    opening: machine.bytes.toString("utf8", opening, opening + field(ProfileField.OpeningBytes)),
  };
  return { profile, isEmpty: field(ProfileField.IsEmpty) === 1 };
}

export function mediaHash(href: string): number {
  return fingerprintOf(href.includes("?") ? withoutStamps(href) : href) | 0;
}

/**
 * A long value in the query of a picture's file is a time stamp or a token, and names no other picture. In that of a
 * script it may, unless it is the address of a page, as on a tracking pixel.
 */
function withoutStamps(href: string): string {
  const isFile = PICTURE_WITH_QUERY.test(href);
  const isStamp = (value: string): boolean =>
    !/\.(?!php|html?|asp)[a-z]{3,4}$/i.test(value) && (isFile || /\/|%2F/i.test(value));
  return href.replace(/=[^&]{8,}/g, (value) => (isStamp(value) ? "" : value));
}

/** The profile of a text that has no markup. */
export function profileText(url: string, bytes: Buffer): TextProfile {
  const machine = Machine.reading(bytes, false);
  beginProfile(machine, url, false);
  machine.run.profileLines();
  const { profile } = endProfile(machine, "");
  machine.release();
  return profile;
}
