import { randomHex, sha256 } from "../../base/bytes.ts";
import { recordEvent } from "../../state/audit-trail.ts";
import { userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { Connection } from "../../state/stores/connections.ts";
import type { Holder } from "../identity/caller.ts";
import { forgetUser } from "../recent.ts";

export const AGENT_TOKEN = /^monban_(owner|[\da-f]{32})_([\da-f]{16})_[\da-f]{48}$/;

export const newConnectionId = (): string => randomHex(8);

/** Creates an agent token and its connection. Only the token's hash is stored, so it can be shown only once. */
export async function createAgentToken(
  gateway: Gateway,
  { userId, name }: Holder,
  grant: Omit<Connection, "id" | "kind" | "createdAt">,
) {
  const connection: Connection = { ...grant, id: newConnectionId(), kind: "token", createdAt: Date.now() };
  const token = `monban_${userId}_${connection.id}_${randomHex(24)}`;
  await userState(gateway.env, userId).connections.add(connection, await sha256(token));
  await recordEvent(gateway, {
    event: "token_created",
    userId,
    user: name,
    client: grant.client,
    subject: connection.id,
  });
  return { token, connection };
}

export async function revokeConnection(
  gateway: Gateway,
  { userId, name }: Holder,
  id: string,
): Promise<Connection | undefined> {
  const connection = await userState(gateway.env, userId).revoke(id);
  forgetUser(userId);
  if (!connection) return undefined;
  const event = connection.kind === "token" ? "token_revoked" : "connection_revoked";
  await recordEvent(gateway, { event, userId, user: name, client: connection.client, subject: id });
  return connection;
}
