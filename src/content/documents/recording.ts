import {
  CouldNotDetermineFileTypeError,
  type IAudioMetadata,
  parseBuffer,
  UnsupportedFileTypeError,
} from "music-metadata";
import type { Content, Metadata } from "../../model/document.js";
import { asBuffer } from "../http/byte-source.js";
import { contentOf, damaged, oneLine } from "./content.js";
import { isoDate } from "./dates.js";
import type { DocumentFile } from "./registry.js";

/** Reads the tags, duration and picture size of an audio or video file. Nothing is played or decoded. */
export async function read({ bytes, mediaType }: DocumentFile): Promise<Content> {
  const parsed = await parse(bytes, mediaType);
  if (!parsed) return contentOf({});
  const { common, format } = parsed;
  const listed = (values: unknown[] | undefined): string[] => (values ?? []).map(oneLine).filter(Boolean);
  const author = listed(common.artists ?? [common.artist ?? common.albumartist]).join(", ");
  const genre = listed(common.genre).join(", ");
  const keywords = listed(common.keywords);
  const comments = (common.comment ?? []).filter(({ descriptor }) => !descriptor?.startsWith("iTun"));
  const descriptions = listed([...(common.description ?? []), common.longDescription, ...comments.map((c) => c.text)]);
  const lyrics = (common.lyrics ?? []).map(({ text, syncText }) => text ?? syncText?.map((l) => l.text).join(" "));
  const texts = listed([
    ...[common.title, ...(common.subtitle ?? []), author, common.albumartist, common.album, common.tvShow],
    ...[...(common.composer ?? []), genre, keywords.join(", "), ...descriptions, ...lyrics, common.copyright],
  ]);
  const chapters = listed(format.chapters?.map((chapter) => chapter.title));
  return contentOf({
    title: common.title,
    blocks: [...Array.from(new Set(texts), (text) => ({ text })), ...chapters.map((text) => ({ text, level: 2 }))],
    language: common.language,
    metadata: {
      description: descriptions[0],
      author,
      published: isoDate(common.date) ?? isoDate(common.year),
      album: oneLine(common.album),
      genre,
      keywords,
      copyright: oneLine(common.copyright),
      duration: Number.isFinite(format.duration) ? Math.round(format.duration! * 1000) / 1000 : undefined,
      ...frameSize(parsed, bytes),
    },
  });
}

/** Undefined for a format that music-metadata does not know, such as AVI. */
async function parse(bytes: Uint8Array, mediaType: string): Promise<IAudioMetadata | undefined> {
  const options = { duration: true, skipCovers: true, includeChapters: true };
  // Servers mislabel media, so the label counts only where the bytes do not tell.
  for (const label of [undefined, mediaType]) {
    try {
      return await parseBuffer(bytes, label, options);
    } catch (error) {
      const isUnknown = error instanceof CouldNotDetermineFileTypeError || error instanceof UnsupportedFileTypeError;
      if (!isUnknown) throw damaged("recording", error);
    }
  }
  return undefined;
}

function frameSize({ format }: IAudioMetadata, bytes: Uint8Array): Metadata {
  const video = format.trackInfo.find((track) => track.video?.pixelWidth)?.video;
  return video ? { width: video.pixelWidth, height: video.pixelHeight } : mp4FrameSize(asBuffer(bytes));
}

/** The picture size of an MP4 or QuickTime file, which music-metadata does not report. */
export function mp4FrameSize(file: Buffer): Metadata {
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
