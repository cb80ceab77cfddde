import { own } from "../../base/json.ts";
import type { RuntimeConfig } from "../../catalog/format.ts";
import type { Credential, OAuthCredential } from "../../config/credentials.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { Provider } from "../../state/provider.ts";

/** Whether calls use each person's own upstream account. */
export function isPerUser(credential: Credential | undefined): boolean {
  if (credential === undefined || credential.type === "clientCredentials") return false;
  return credential.type === "oauth2" || credential.perUser;
}

/** Whether people can sign in through it: it must be able to say who they are. */
export function signsIn(credential: Credential | undefined): credential is OAuthCredential {
  if (credential?.type !== "oauth2") return false;
  return credential.signIn && (credential.issuer !== undefined || credential.identity.length > 0);
}

/** Whether a sign-in through it can come with a verified address, which is all that an address line matches. */
export function vouchesForAddresses(credential: Credential | undefined): boolean {
  if (!signsIn(credential)) return false;
  const { identity, trustEmail } = credential;
  if (identity.length === 0) return true;
  return identity.some(({ url, email, emailVerified }) => !url || (email && (trustEmail || emailVerified)));
}

export function providerOf(
  { manifest: { config } }: Pick<Gateway, "manifest">,
  name: string,
): Provider<OAuthCredential> | undefined {
  const credential = own(config.credentials, name);
  return credential?.type === "oauth2" ? { name, credential, origins: config.origins } : undefined;
}

export const labelOf = (config: RuntimeConfig, name: string): string => own(config.credentials, name)?.label ?? name;
