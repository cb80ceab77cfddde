import { UserError } from "../base/user-error.ts";
import { localVariables } from "../compile/variables.ts";

/** A running gateway, and the key that makes tokens for it. */
export interface RunningGateway {
  origin: string;
  adminKey: string | undefined;
}

/** The admin key in `.dev.vars` is used only for a gateway on this machine, so it is never sent to another host. */
export function gatewayAt(origin: string): RunningGateway {
  const variables = origin.startsWith("http:") ? localVariables(process.cwd()) : process.env;
  return { origin, adminKey: variables.MONBAN_ADMIN_KEY };
}

/** Calls the gateway's admin API, and returns its JSON answer. */
export async function admin<Answer>(
  { origin, adminKey }: RunningGateway,
  method: string,
  path: string,
  body?: object,
): Promise<Answer> {
  if (!adminKey || /[^ -~]/.test(adminKey.trim()))
    throw new UserError("Set MONBAN_ADMIN_KEY in the environment to the gateway's admin key.", 2);
  const headers = { authorization: `Bearer ${adminKey.trim()}`, "content-type": "application/json" };
  const init = {
    method,
    headers,
    body: body && JSON.stringify(body),
    redirect: "manual",
    signal: AbortSignal.timeout(60_000),
  } as const;
  const response = await fetch(`${origin}/admin${path}`, init).catch((error) => {
    throw new UserError(
      `${origin} cannot be reached (${error.cause?.code ?? error.name}). Check --url, and that the gateway is running.`,
    );
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer && response.headers.has("x-monban-version")) return answer as Answer;
  throw new UserError(
    (answer as { message?: string })?.message ??
      `${origin} answered HTTP ${response.status}, and not as monban does. "npx --no monban doctor --url ${origin}" finds the stage that fails.`,
  );
}

/** Creates an agent token, runs `use` with it, and revokes it. */
export async function withAgentToken<T>(
  gateway: RunningGateway,
  grant: { user: string; write: boolean; expires?: string },
  use: (token: string) => Promise<T>,
): Promise<T> {
  const { user, write, expires = "10m" } = grant;
  const scopes = write ? ["mcp:read", "mcp:write"] : ["mcp:read"];
  const { token, id } = await admin<{ token: string; id: string }>(gateway, "POST", "/tokens", {
    user,
    scopes,
    expires,
  });
  // The token expires anyway, so a failed revocation must not hide the command's result.
  return use(token).finally(() => admin(gateway, "DELETE", `/tokens/${id}`).catch(() => {}));
}

export interface Status {
  version: string;
  missingSecrets: string[];
  rotating: boolean;
  /** Absent from a gateway that runs an older monban. */
  secretId?: string;
  secretChanged?: boolean;
}

export interface User {
  userId: string;
  name: string;
  deleted?: true;
}

export async function listUsers(gateway: RunningGateway): Promise<User[]> {
  return (await admin<{ users: User[] }>(gateway, "GET", "/users")).users;
}
