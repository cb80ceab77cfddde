import type { RequestContext, Step } from "../audit/invocation.ts";
import { sha256 } from "../base/bytes.ts";
import { canonicalJson } from "../base/json.ts";
import { secretNames } from "../config/common.ts";
import type { Call } from "../policy/call.ts";
import { type CarriedFile, carriedFiles, replaceFiles } from "../upstream/files/content.ts";
import type { MarkedFile } from "../upstream/files/reference.ts";

/** A body with each file reference replaced by the file's name, size and hash. */
export const withFileHashes = (body: unknown, files: Map<MarkedFile, CarriedFile>): unknown =>
  replaceFiles(body, (file) => ({ ...files.get(file), handle: undefined }));

/** The files that a call carries, and a hash of exactly what it would send. Stored drafts hold this hash. */
export async function fingerprintOf(step: Step, call: Call) {
  const { service, route, operation, path, input, tenant, settings } = call;
  const files = await carriedFiles(step, call);
  const baseUrl = operation.baseUrl ?? service.baseUrl;
  const wire = [service.name, baseUrl, route.method, path, settings.headers, operation.body?.mediaType];
  const values = { ...input, body: withFileHashes(input.body, files) };
  return { files, fingerprint: await sha256(canonicalJson([wire, values, String(tenant?.id)])) };
}

/** The keys of a credential that decide whose account a request reaches. */
const ACCOUNT_KEYS = ["type", "perUser", "username", "clientId", "issuer", "tokenUrl", "tokenParams"];

/**
 * A hash of where a call goes and as whom. It covers the names of the credential's secrets and not their values, so
 * replacing an expired key keeps the drafts that wait.
 */
export function destinationOf({ gateway }: RequestContext, { service, operation }: Call): Promise<string> {
  const credential: Record<string, unknown> = gateway.manifest.config.credentials[service.credential ?? ""] ?? {};
  const account = ACCOUNT_KEYS.map((key) => credential[key]);
  const baseUrl = operation.baseUrl ?? service.baseUrl;
  return sha256(canonicalJson([baseUrl, service.credential, account, secretNames(credential).toSorted()]));
}
