import type { Content } from "../../model/document.js";
import type { DocumentSource, Want } from "./source.js";

export type { DocumentSource, Want };

/**
 * Reads a document in the calling thread, with no bound on time or memory: give a stranger's file to an
 * IsolatedReader instead. Throws an Error with a short reason if the file is damaged or encrypted.
 */
export async function readDocument(source: DocumentSource, want: Want): Promise<Content> {
  switch (source.type) {
    case "text":
      return (await import("./text.js")).readText(source, want);
    case "pdf":
      return (await import("./pdf.js")).readPdf(source, want);
    case "postscript":
      return (await import("./postscript.js")).readPostScript(source, want);
    case "image":
      if (/\bsvg\b/i.test(source.mediaType)) return (await import("./svg.js")).readSvg(source);
      return (await import("./image.js")).readImage(source);
    case "audio":
    case "video":
      return (await import("./recording.js")).readRecording(source);
  }
}
