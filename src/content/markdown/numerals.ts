// The numbers of a list as letters and Roman numerals.

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});
const MAX_IN_LETTERS = 3999;

function roman(number: number): string {
  const [letters, value] = ROMAN.find(([, value]) => value <= number) ?? [];
  return value ? letters + roman(number - value) : "";
}

/** `format` is how 1 is written: "1", "01", "a", "A", "i" or "I". */
export function spelled(number: number, format: string): string {
  if (!/^[ai]$/i.test(format) || number < 1 || number > MAX_IN_LETTERS)
    return String(number).padStart(format === "01" ? 2 : 1, "0");
  const letters = /i/i.test(format)
    ? roman(number)
    : String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
  return format === format.toUpperCase() ? letters.toUpperCase() : letters;
}
