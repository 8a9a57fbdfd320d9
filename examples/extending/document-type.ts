// A reader for Gemtext. To add it, save it as src/content/documents/gemtext.ts, and put this line into REGISTRY:
//   gemtext: { mediaTypes: ["text/gemini"], follow: true, load: () => import("./gemtext.js") },
import { type Block, contentOf, oneLine } from "../../src/content/documents/content.js";
import { ReferenceList } from "../../src/content/documents/references.js";
import type { DocumentFile } from "../../src/content/documents/registry.js";
import type { Content } from "../../src/model/document.js";

export function read({ bytes, url }: DocumentFile): Content {
  const blocks: Block[] = [];
  const links = new ReferenceList(url);
  let isPreformatted = false;
  for (const line of new TextDecoder().decode(bytes).split(/\r?\n/)) {
    const [, target, label] = /^=>\s*(\S+)(.*)/.exec(line) ?? [];
    const [, marks, heading] = /^(#{1,3})(.*)/.exec(line) ?? [];
    if (line.startsWith("```")) isPreformatted = !isPreformatted;
    else if (isPreformatted) blocks.push({ text: oneLine(line) });
    else if (target) links.add(target, label);
    else blocks.push({ text: oneLine(heading ?? line), level: marks?.length });
  }
  return contentOf({ title: blocks.find(({ level }) => level)?.text, blocks, references: links.toArray() });
}
