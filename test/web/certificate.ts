import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import type { TLSSocket } from "node:tls";
import { story } from "../support/pages.js";
import { listen } from "../support/wire.js";
import { tempFolder } from "../support/workspace.js";

export interface Certificate {
  key: Buffer;
  cert: Buffer;
  file: string;
}

/** Under CI the tests run regardless, and so fail without it. */
export const lacksOpenssl: boolean = !process.env.CI && spawnSync("openssl", ["version"]).status !== 0;
if (lacksOpenssl) console.warn("Skipping the https tests: openssl is not installed.");

/** A self-signed certificate for secure.invalid and 127.0.0.1. */
export function makeCertificate(): Certificate {
  return issue("test", undefined, { names: "DNS:secure.invalid,IP:127.0.0.1" });
}

/** A certificate that `issuer` has signed, or else its own key. With `names` it is a site's, and without an issuer's. */
export function issue(subject: string, issuer?: Certificate, { names = "", issuerUrl = "" } = {}): Certificate {
  const folder = tempFolder();
  const [keyFile, file] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2".split(" ");
  const extensions = [
    ...(names ? [`subjectAltName=${names}`, "basicConstraints=CA:FALSE"] : []),
    ...(issuerUrl ? [`authorityInfoAccess=caIssuers;URI:${issuerUrl}`] : []),
  ];
  if (issuer) flags.push("-CA", issuer.file, "-CAkey", join(issuer.file, "../key.pem"));
  flags.push("-subj", `/CN=${subject}`, ...extensions.flatMap((each) => ["-addext", each]));
  execFileSync("openssl", [...flags, "-keyout", keyFile, "-out", file], { stdio: "pipe" });
  return { key: readFileSync(keyFile), cert: readFileSync(file), file };
}

/** An https site of two pages. `seen` has the server name and any proxy login of each request. */
export async function serveSecurely(certificate: Certificate): Promise<{ port: number; seen: Set<string> }> {
  const seen = new Set<string>();
  const server = createServer(certificate, ({ url, socket, headers }, response) => {
    seen.add(`${(socket as TLSSocket).servername}${headers["proxy-authorization"] ?? ""}`);
    response.writeHead(url!.includes(".") ? 404 : 200, { "content-type": "text/html" }).end(story(url!, "/next"));
  });
  return { port: await listen(server), seen };
}
