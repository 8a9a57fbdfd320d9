import fc from "fast-check";

/** Text made of a format's own pieces in any order, with arbitrary characters between them. */
export function jumbled(pieces: string[]): fc.Arbitrary<string> {
  const piece = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom(...pieces) },
    { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 3 }) },
    { weight: 1, arbitrary: fc.string({ maxLength: 3 }) },
  );
  return fc.array(piece, { maxLength: 60, size: "max" }).map((chosen) => chosen.join(""));
}

/** One of the samples, with some runs of bytes removed or replaced. */
export function mutated(...samples: string[]): fc.Arbitrary<Buffer> {
  const edit = fc.tuple(fc.nat(), fc.nat(8), fc.uint8Array({ maxLength: 3 }));
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 6 })).map(([sample, edits]) => {
    let bytes = Buffer.from(sample);
    for (const [place, removed, inserted] of edits) {
      const at = place % (bytes.length + 1);
      bytes = Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + removed)]);
    }
    return bytes;
  });
}

/** Damaged samples, their pieces jumbled, and noise. */
export function damaged(...samples: string[]): fc.Arbitrary<Buffer> {
  const pieces = samples.flatMap((sample) => sample.match(/\w+|\W/g) ?? []);
  const noise = fc.oneof(jumbled(pieces), fc.uint8Array({ maxLength: 200 }));
  return fc.oneof(
    mutated(...samples),
    noise.map((content) => Buffer.from(content)),
  );
}

/** `unit` repeated to two million characters: a parser that takes quadratic time on it runs into the test's timeout. */
export function flood(unit: string): string {
  return unit.repeat(Math.ceil(2_000_000 / unit.length));
}
