const SIZE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];

/** In powers of 1,000, to three digits, and without a space so that it can be given back as a flag. */
export function formatSize(bytes: number): string {
  const rounded = Number(bytes.toPrecision(3));
  const power = Math.min(SIZE_UNITS.length - 1, Math.floor(Math.log10(Math.max(1, rounded)) / 3));
  return `${Number((rounded / 1000 ** power).toPrecision(3))}${SIZE_UNITS[power]}`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 9950) return `${(milliseconds / 1000).toFixed(1)} s`;
  if (seconds < 120) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** With commas between thousands. `toLocaleString` would first spend 20 ms loading its tables. */
export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}
