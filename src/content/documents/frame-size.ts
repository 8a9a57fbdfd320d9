export interface FrameSize {
  width?: number;
  height?: number;
}

/** The picture size of an MP4 or QuickTime file, which music-metadata does not report. */
export function mp4FrameSize(file: Buffer): FrameSize {
  for (const movie of boxes(file, "moov")) {
    for (const track of boxes(movie, "trak")) {
      for (const header of boxes(track, "tkhd")) {
        if (header.length < 84) continue;
        // A track header ends with two 16.16 fixed-point numbers, which are zero for sound.
        const [width, height] = [header.readUInt16BE(header.length - 8), header.readUInt16BE(header.length - 4)];
        if (width > 0 && height > 0) return { width, height };
      }
    }
  }
  return {};
}

function* boxes(parent: Buffer, type: string): Generator<Buffer> {
  for (let at = 0; at + 16 <= parent.length; ) {
    const stated = parent.readUInt32BE(at);
    const headerLength = stated === 1 ? 16 : 8;
    const length = stated === 1 ? Number(parent.readBigUInt64BE(at + 8)) : stated || parent.length - at;
    if (length < headerLength) return;
    if (parent.toString("latin1", at + 4, at + 8) === type) yield parent.subarray(at + headerLength, at + length);
    at += length;
  }
}

/** The size of a WebP file in the simple format, which ExifReader does not report. */
export function simpleWebpSize(file: Buffer): FrameSize {
  const format = file.length >= 30 ? file.toString("latin1", 8, 16) : "";
  if (format === "WEBPVP8 ") return { width: file.readUInt16LE(26) & 0x3fff, height: file.readUInt16LE(28) & 0x3fff };
  if (format !== "WEBPVP8L") return {};
  const bits = file.readUInt32LE(21);
  return { width: (bits & 0x3fff) + 1, height: ((bits >> 14) & 0x3fff) + 1 };
}
