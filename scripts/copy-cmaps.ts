// Adobe's predefined character maps, which many Chinese, Japanese and Korean PDFs need. They take 1 MB, with their
// licence, and the package that has them takes 35.
import { cpSync } from "node:fs";

cpSync(new URL("cmaps", import.meta.resolve("pdfjs-dist/package.json")), "dist/cmaps", { recursive: true });
