import { type ScannedPage, type ScanOptions, scanHtml } from "../../content/html/scan.js";
import type { TextSink } from "../../content/html/text-sink.js";
import { Profiler, type TextProfile } from "../../features/guards/profile.js";

function both(first: TextSink, second: TextSink): TextSink {
  return {
    text(bytes, start, end, zone) {
      first.text(bytes, start, end, zone);
      second.text(bytes, start, end, zone);
    },
    boundary() {
      first.boundary();
      second.boundary();
    },
    media(href) {
      first.media(href);
      second.media(href);
    },
  };
}

/** Scans a page, and in the same pass profiles its text for the guards if its `url` is given. */
export function readHtml(
  bytes: Buffer,
  options: ScanOptions,
  url: string | undefined,
): { page: ScannedPage; profile?: TextProfile } {
  if (url === undefined) return { page: scanHtml(bytes, options) };
  let profiler = new Profiler(url);
  const page = scanHtml(bytes, { ...options, text: options.text ? both(profiler, options.text) : profiler });
  if (profiler.isEmpty) {
    profiler = new Profiler(url, true);
    scanHtml(bytes, { ...options, text: profiler });
  }
  return { page, profile: profiler.finish(page.title) };
}
