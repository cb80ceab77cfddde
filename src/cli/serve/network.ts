// miniflare passes every outgoing request through a second Worker, which imitates Cloudflare's image resizing. That
// costs a fifth of a call's CPU, so the local runtime gives the Worker a `fetch` that goes straight to the network.
import { getCACertificates, rootCertificates } from "node:tls";

export const NETWORK_BINDING = "LOCAL_NETWORK";

/** The source of a module that must run before the deploy bundle. It is never deployed. */
export const DIRECT_FETCH_MODULE = `import { env } from "cloudflare:workers";
const network = env.${NETWORK_BINDING};
globalThis.fetch = (input, init) => network.fetch(input, init);
`;

/** The addresses and certificates that miniflare's own outgoing requests accept. */
export function networkService() {
  // workerd cannot read the certificate store of Windows.
  const roots = process.platform === "win32" ? rootCertificates : [];
  return {
    network: {
      // Some VPNs and proxies give hosts addresses in the reserved range 240.0.0.0/4.
      allow: ["public", "private", "240.0.0.0/4"],
      // "extra" is the file that NODE_EXTRA_CA_CERTS names.
      tlsOptions: { trustBrowserCas: true, trustedCertificates: [...roots, ...getCACertificates("extra")] },
    },
  };
}
