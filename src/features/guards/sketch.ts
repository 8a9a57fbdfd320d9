import { Feature } from "../../content/html/profile.js";
import { fingerprintOf, mix32 } from "../../model/hash.js";

const BINS = 128;
const BANDS = 4;
const ROWS = 4;
/** With fewer features of its own, a page is a copy only if its text is the very same. */
const MIN_FEATURES = 30;
const HEADER_BYTES = 20;

/** What is kept of a page in order to recognise its copies. */
export interface Sketch {
  textHash: number | undefined;
  /** The fingerprint of the other URL that it names as canonical. */
  canonical: number | undefined;
  /** How many features are its own. */
  size: number;
  /** Its theme is known to be left out: by its markup, or because enough of its host had been seen. */
  themeFree: boolean;
  /** A one-permutation MinHash (Li, Owen and Zhang, 2012) of those features. 0 marks an empty bin. */
  bins: Uint16Array | undefined;
}

const least = new Int32Array(BINS);
const NONE = 0x7fffffff;

/** The bins, and the keys under which to look for similar pages: four bands, which 95% of pairs at 0.85 share one of. */
export function minHash(features: Int32Array): { bins: Uint16Array; bands: number[] } | undefined {
  if (features.length < MIN_FEATURES) return undefined;
  least.fill(NONE);
  for (let at = 0; at < features.length; at++) {
    const feature = features[at]!;
    // A skimmed block counts as often as it has words, or a long page would be judged by its start alone.
    for (let copy = feature & Feature.Block ? 1 << ((feature >>> 3) & 7) : 1; copy > 0; copy--) {
      const hash = feature & Feature.Block ? mix32(feature + 64 * copy) : feature;
      const value = (hash >>> 3) & 0x3fffff;
      if (value < least[hash >>> 25]!) least[hash >>> 25] = value;
    }
  }
  const bins = new Uint16Array(BINS);
  for (let bin = 0; bin < BINS; bin++) bins[bin] = least[bin] === NONE ? 0 : (mix32(least[bin]!) & 0xffff) | 1;
  const bands: number[] = [];
  const width = BINS / BANDS / ROWS;
  for (let band = 0, bin = 0; band < BANDS; band++) {
    let [low, high] = [band, ~band];
    for (let row = 0; row < ROWS; row++) {
      let smallest = NONE;
      for (const end = bin + width; bin < end; bin++) smallest = Math.min(smallest, least[bin]!);
      low = mix32(low ^ smallest);
      high = mix32(high + smallest);
    }
    bands.push((high >>> 11) * 2 ** 32 + (low >>> 0));
  }
  return { bins, bands };
}

/** The estimated share of two pages' own features that they have in common. */
export function similarity(a: Sketch, b: Sketch): number {
  if (a.textHash !== undefined && a.textHash === b.textHash) return 1;
  if (!a.bins || !b.bins) return 0;
  let [same, filled] = [0, 0];
  for (let bin = 0; bin < BINS; bin++) {
    if (a.bins[bin] !== 0 || b.bins[bin] !== 0) filled++;
    if (a.bins[bin] !== 0 && a.bins[bin] === b.bins[bin]) same++;
  }
  // The sizes are exact, and bound what the bins only estimate.
  return Math.min(same / filled, Math.min(a.size, b.size) / Math.max(a.size, b.size));
}

export function digestMark(digest: string): number {
  return Number.parseInt(digest.slice(0, 13), 16);
}

export function canonicalMark(fingerprint: number): number {
  return fingerprintOf(`canonical ${fingerprint}`);
}

export function packSketch({ textHash, canonical, size, themeFree, bins }: Sketch): Buffer {
  const blob = Buffer.allocUnsafe(HEADER_BYTES + (bins ? 2 * BINS : 0));
  const view = new DataView(blob.buffer, blob.byteOffset, blob.length);
  view.setFloat64(0, textHash ?? -1, true);
  view.setFloat64(8, canonical ?? -1, true);
  view.setUint32(16, 2 * size + (themeFree ? 1 : 0), true);
  if (bins) for (let bin = 0; bin < BINS; bin++) view.setUint16(HEADER_BYTES + 2 * bin, bins[bin]!, true);
  return blob;
}

export function unpackSketch(blob: Uint8Array): Sketch {
  const view = new DataView(blob.buffer, blob.byteOffset, blob.length);
  const hashAt = (at: number): number | undefined =>
    view.getFloat64(at, true) < 0 ? undefined : view.getFloat64(at, true);
  const bins = blob.length > HEADER_BYTES ? new Uint16Array(BINS) : undefined;
  if (bins) for (let bin = 0; bin < BINS; bin++) bins[bin] = view.getUint16(HEADER_BYTES + 2 * bin, true);
  const sizeAndFlag = view.getUint32(16, true);
  return {
    textHash: hashAt(0),
    canonical: hashAt(8),
    size: sizeAndFlag >>> 1,
    themeFree: (sizeAndFlag & 1) === 1,
    bins,
  };
}
