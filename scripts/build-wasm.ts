// Compiles assembly/ to dist/html.wasm. The constants and tables that it shares with src/ are written for it first.
import { writeFileSync } from "node:fs";
import asc from "assemblyscript/asc";
import { characterEntities } from "character-entities";
import { decodeHTML } from "entities/decode";
import { ATTRIBUTE_NAMES, Attribute } from "../src/content/html/attributes.js";
import { Context } from "../src/content/html/context.js";
import { TAG_NAMES, Tag, TRAITS, Trait } from "../src/content/html/elements.js";
import * as layout from "../src/content/html/layout.js";
import { HOLDS_TABLE, Holds } from "../src/content/html/link-table.js";
import { buildNameTrie } from "../src/content/html/name-trie.js";
import { Feature, FeatureKind } from "../src/content/html/profile.js";
import { Zone } from "../src/content/html/text-sink.js";
import { LIMITS } from "../src/model/limits.js";

const { elements, pieces, characters } = LIMITS.reading;
const Limit = { Nesting: LIMITS.nesting, Elements: elements, Pieces: pieces, Characters: characters };

/** What a byte is to a word of the profile. A letter stands for itself, in lower case. */
const WordByte = { Separator: 0, Digit: 1, Point: 2, Ampersand: 3, Wide: 4 };

function wordByte(character: string, byte: number): number {
  if (byte >= 0x80) return byte === 0xc2 || (byte >= 0xe0 && byte < 0xf0) ? WordByte.Wide : byte;
  if (/[a-z]/i.test(character)) return byte | 0x20;
  if (/\d/.test(character)) return WordByte.Digit;
  return character === "&" ? WordByte.Ampersand : /[.,]/.test(character) ? WordByte.Point : WordByte.Separator;
}

/** What a byte is to a text of the tree. A line feed is a space with one more bit. A rare one needs decoding. */
const TextByte = { Plain: 0, Sign: 1, Space: 2, LineFeed: 6, Rare: 8 };

function textByte(character: string): number {
  if (character === "\n") return TextByte.LineFeed;
  if (/[ \t]/.test(character)) return TextByte.Space;
  if (/[!*<[\\\]_`|~]/.test(character)) return TextByte.Sign;
  return /[!-%'-~]/.test(character) ? TextByte.Plain : TextByte.Rare;
}

function byByte(kindOf: (character: string, byte: number) => number): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) => kindOf(String.fromCharCode(byte), byte));
}

/** The named character references, as the hash table that `lookUp` in assembly/characters.ts reads. */
function referenceTables(): { REFERENCE_SLOTS: Uint16Array; REFERENCES: Uint8Array } {
  const slots = new Uint16Array(layout.Size.ReferenceSlots);
  // No entry starts at 0, which marks an empty slot.
  const entries = [0];
  for (const [bare, meaning] of Object.entries(characterEntities)) {
    const [first, second = 0] = [...meaning].map((character) => character.codePointAt(0)!);
    for (const name of decodeHTML(`&${bare}`) === meaning ? [`${bare};`, bare] : [`${bare};`]) {
      const bytes = Buffer.from(name);
      let slot = bytes.reduce((hash, byte) => (hash * 31 + byte) % slots.length, 0);
      while (slots[slot] !== 0) slot = (slot + 1) % slots.length;
      slots[slot] = entries.length;
      entries.push(...new Uint8Array(Uint32Array.of(first!, second).buffer), bytes.length, ...bytes);
    }
  }
  return { REFERENCE_SLOTS: slots, REFERENCES: Uint8Array.from(entries) };
}

if (layout.Size.AttributeIds > 64)
  throw new Error("A tag's attributes are kept as 64 bits. Take one out of attributes.ts.");

const tags = buildNameTrie(TAG_NAMES, "\t\n\f\r />");
const attributes = buildNameTrie(ATTRIBUTE_NAMES, "\t\n\f\r />=");
const shared = { Attribute, Context, Feature, FeatureKind, Holds, Limit, Tag, TextByte, Trait, WordByte, Zone };
const tables = {
  TAG_COLUMNS: tags.columns,
  TAG_CELLS: tags.cells,
  ATTRIBUTE_COLUMNS: attributes.columns,
  ATTRIBUTE_CELLS: attributes.cells,
  TRAITS,
  HOLDS: HOLDS_TABLE,
  WORD_BYTES: byByte(wordByte),
  TEXT_BYTES: byByte(textByte),
  C1_CHARACTERS: Uint16Array.from({ length: 32 }, (_, at) => decodeHTML(`&#${0x80 + at};`).charCodeAt(0)),
  ...referenceTables(),
};

const enums = Object.entries({ ...layout, ...shared }).map(([name, members]) => {
  const list = Object.entries(members).map(([member, value]) => `${member} = ${value}`);
  return `export const enum ${name} { ${list.join(", ")} }`;
});
const data = Object.entries(tables).map(
  ([name, table]) => `export const ${name} = memory.data<u${8 * table.BYTES_PER_ELEMENT}>([${table.join()}]);`,
);
writeFileSync("assembly/generated.ts", ["// Written by scripts/build-wasm.ts.", ...enums, ...data, ""].join("\n"));

// 48 MB are enough for nearly any page, and what is not touched costs nothing.
const options = "--outFile dist/html.wasm -O3 --enable simd --runtime stub --noAssert --initialMemory 768 --use abort=";
const { error } = await asc.main(["assembly/index.ts", ...options.split(" ")], { stderr: process.stderr });
if (error) throw error;
