import { constants, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { createSecureContext, type DetailedPeerCertificate, type SecureContext } from "node:tls";
import { Lru } from "../model/lru.js";

/** Gets the file that a certificate of `origin` names as its issuer's. Throws if it may not or cannot. */
export type IssuerSource = (url: string, origin: string) => Promise<Uint8Array>;

/** Few issuers serve the whole web. */
const [ORIGINS_REMEMBERED, CHAINS_REMEMBERED] = [10_000, 200];
/** Real chains have one or two certificates between the site's and the root. */
const MAX_FETCHED = 3;

interface Chain {
  /** Those that the server leaves out, in PEM. */
  fetched: string[];
  context: SecureContext;
}

/** The certificates by which a server's is verified: Node's, the user's, and those between that a server leaves out. */
export class Trust {
  readonly #ca: string | undefined;
  readonly #source: IssuerSource;
  readonly #usual: Chain;
  readonly #byOrigin = new Lru<string, Chain>(ORIGINS_REMEMBERED);
  readonly #byIssuers = new Lru<string, Chain>(CHAINS_REMEMBERED);

  constructor(ca: string | undefined, source: IssuerSource) {
    this.#ca = ca;
    this.#source = source;
    this.#usual = this.#chainWith([]);
  }

  contextFor(origin?: string): SecureContext {
    return ((origin && this.#byOrigin.get(origin)) || this.#usual).context;
  }

  /**
   * Fetches the issuer of the last certificate of a chain that was seen with the context `seenWith`, as browsers do
   * (RFC 5280, section 4.2.2.1). Says whether another handshake is worth trying.
   */
  async extend(origin: string, peer: DetailedPeerCertificate, seenWith: SecureContext): Promise<boolean> {
    const { fetched, context } = this.#byOrigin.get(origin) ?? this.#usual;
    if (context !== seenWith) return true;
    let last = peer;
    while (last.issuerCertificate && last.issuerCertificate !== last) last = last.issuerCertificate;
    const url = last.infoAccess?.["CA Issuers - URI"]?.find((each) => /^http:/i.test(each));
    if (!url || fetched.length >= MAX_FETCHED) return false;
    const child = new X509Certificate(last.raw);
    const issuer = certificatesIn(await this.#source(url, origin)).find((each) => isBetween(each, child));
    if (!issuer) return false;
    const longer = [...fetched, issuer.toString()];
    const chain = this.#byIssuers.get(longer.join()) ?? this.#chainWith(longer);
    this.#byIssuers.set(longer.join(), chain);
    this.#byOrigin.set(origin, chain);
    return true;
  }

  #chainWith(fetched: string[]): Chain {
    // Browsers still talk to servers that predate RFC 5746, and OpenSSL 3 does so only when asked.
    const context = createSecureContext({ secureOptions: constants.SSL_OP_LEGACY_SERVER_CONNECT });
    const added = this.#ca ? [this.#ca, ...fetched] : fetched;
    // The option `ca` would replace what Node trusts, which may be the system's store. This adds to a copy of it.
    for (const pem of added.length > 0 ? [...extraCertificates(), ...added] : []) context.context.addCACert(pem);
    return { fetched, context };
  }
}

/** OpenSSL ends a chain only at a certificate that has issued itself. So any other may be added, and vouches for nothing. */
function isBetween(issuer: X509Certificate, child: X509Certificate): boolean {
  return issuer.ca && child.checkIssued(issuer) && child.verify(issuer.publicKey) && !issuer.checkIssued(issuer);
}

/** A file has one certificate, in DER or PEM, or several within PKCS #7. There, each begins with two long sequences. */
function certificatesIn(file: Uint8Array): X509Certificate[] {
  const starts = [
    ...Buffer.from(file)
      .toString("latin1")
      .matchAll(/(?=0\x82..0[\x81\x82])/gs),
  ].map(({ index }) => index);
  return [0, ...starts].flatMap((start) => {
    try {
      return new X509Certificate(file.subarray(start));
    } catch {
      return [];
    }
  });
}

/** Node 20 leaves these out of the copy of its store. */
function extraCertificates(): string[] {
  const file = process.env.NODE_EXTRA_CA_CERTS;
  try {
    return file ? [readFileSync(file, "latin1")] : [];
  } catch {
    // Node has warned of this at its start.
    return [];
  }
}
