const KIB = 1024;
const MIB = 1024 * KIB;

/** Fixed limits, each above what real sites bring. docs/limits.md says what happens past each. */
export const LIMITS = {
  urlLength: 8 * KIB,
  headerBytes: 256 * KIB,
  redirects: 20,
  contentEncodings: 4,
  parsedBytes: 32 * MIB,
  linksPerPage: 200_000,
  titleLength: 1000,
  nesting: 512,
  robotsBytes: 500 * KIB,
  robotsRedirects: 5,
  sitemapUrls: 50_000,
  sitemapBytes: 50 * MIB,
  sitemapDepth: 5,
} as const;
