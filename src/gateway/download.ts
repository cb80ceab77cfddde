import type { Step } from "../audit/invocation.ts";
import { Failure } from "../base/failure.ts";
import type { DownloadTarget, StoredFileTarget } from "../call/files/links.ts";
import { decideStoredWrite } from "../call/stored-write.ts";
import { loadTenantAccess } from "../call/tenant/membership.ts";
import { type Decision, decide, refusalType } from "../policy/decide.ts";
import { rightsHash } from "../policy/scripts.ts";
import { userState } from "../state/env.ts";
import { storedStream } from "../state/stored-file.ts";
import { exchange } from "../upstream/exchange.ts";
import { withoutSecrets } from "../upstream/files/secret-filter.ts";
import { admitRequest } from "./execute.ts";

export interface Download {
  body: ReadableStream<Uint8Array>;
  name: string;
  mediaType: string;
}

const RIGHTS_CHANGED: Decision = {
  allowed: false,
  check: "role",
  reason: "your rights have changed since the script made it. Run the script again",
};

async function decideScriptFile(
  step: Step,
  { rights, tenants }: NonNullable<StoredFileTarget["fromScript"]>,
): Promise<Decision> {
  if (rights !== (await rightsHash(step))) return RIGHTS_CHANGED;
  for (const { tenancy, id } of tenants) {
    const available = (await loadTenantAccess(step, tenancy, "recent", String(id))).tenants;
    const decision = decide(step, { tenant: { id, available } });
    if (!decision.allowed) return decision;
  }
  return decide(step, { effect: "read" });
}

/** A script's CSV file, or a file that a call returned. The caller must still be allowed to make that call. */
async function openStoredFile(step: Step, { stored, read, write, fromScript }: StoredFileTarget): Promise<Download> {
  const { gateway, caller } = step;
  const made = read ?? write;
  Object.assign(step.record, {
    service: made?.service,
    operation: made?.operation,
    tenant: made?.tenant?.id.toString(),
  });
  const decision = made
    ? await decideStoredWrite(step, { ...made, connectionId: caller.connectionId, loadRequest: () => made.request })
    : fromScript
      ? await decideScriptFile(step, fromScript)
      : decide(step, { effect: "write" });
  if (!decision.allowed) throw new Failure(refusalType(decision), `The file is withheld: ${decision.reason}.`);
  const info = await userState(gateway.env, caller.userId).files.info(stored);
  if (!info) throw new Failure("conflict", "The file has expired.");
  return { body: storedStream(gateway, caller.userId, stored), name: info.name, mediaType: info.mediaType };
}

/** The file behind a link, with the rights that the link's connection has now. A read is made again through the gate. */
export async function openDownload(step: Step, target: DownloadTarget): Promise<Download> {
  if ("stored" in target) return openStoredFile(step, target);
  const { request, tenantId, name } = target;
  const call = await admitRequest(step, request, tenantId === undefined ? undefined : { id: tenantId });
  const answer = call.route.effect === "read" ? await exchange(step, call, { fresh: true, stream: true }) : undefined;
  if (!answer?.reply.stream || !answer.file)
    throw new Failure("conflict", "The upstream no longer answers this with a file.");
  return { body: withoutSecrets(answer.reply.stream, answer.secrets), name, mediaType: answer.file.mediaType };
}
