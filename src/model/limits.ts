const KIB = 1024;
const MIB = 1024 * KIB;

/** Fixed limits, each above what real sites bring. docs/reference/limits.md says what happens past each. */
export const LIMITS = {
  urlLength: 8 * KIB,
  /** What DNS allows, without a final dot. */
  hostLength: 253,
  headerBytes: 256 * KIB,
  redirects: 20,
  contentEncodings: 4,
  parsedBytes: 32 * MIB,
  /** See `ReadingBudget`. The JDK's largest page has 106,000 elements, and all of Node's manual on one page 182,000. */
  reading: { elements: 250_000, pieces: 1_000_000, characters: 8_000_000 },
  /** Of an office file or an e-book. A cell of a spreadsheet takes two or three elements. */
  unpacked: { bytes: 64 * MIB, elements: 1_000_000, parts: 50_000 },
  linksPerPage: 200_000,
  /** Of all its links together. A long base makes a short page stand for gigabytes of them. */
  linkCharacters: 64_000_000,
  titleLength: 1000,
  nesting: 512,
  robotsBytes: 500 * KIB,
  robotsRedirects: 5,
  sitemapUrls: 50_000,
  sitemapBytes: 50 * MIB,
  sitemapDepth: 5,
} as const;
