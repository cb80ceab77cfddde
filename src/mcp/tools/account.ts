import { z } from "zod";
import { labelOf } from "../../auth/kinds.ts";
import { linkUrl, personalCredentials, removeLinks } from "../../auth/links.ts";
import { loadCaller } from "../../auth/people.ts";
import { Failure } from "../../base/failure.ts";
import { iso } from "../../base/time.ts";
import { VERSION } from "../../base/version.ts";
import type { CallContext, Session } from "../../call/context.ts";
import { ok } from "../../call/result.ts";
import { reachOf } from "../../call/tenant/membership.ts";
import { fixedTool, fixedToolset } from "../fixed-tool.ts";
import { LOCAL_CHANGE, LOCAL_READ } from "../toolset.ts";
import { usableServices } from "./usable.ts";

const credentialsOf = (session: Session) =>
  personalCredentials(session.gateway, { reach: usableServices(session).map(({ name }) => name) });
const exists = (session: Session) => personalCredentials(session.gateway, session.server).length > 0;

const linksOf = async ({ gateway, caller }: Session) =>
  ((await loadCaller(gateway, caller.userId, caller.connectionId)) ?? caller).links;

const choice = {
  input: { credential: z.string().optional() },
  advertise(session: Session) {
    const names = credentialsOf(session);
    return names.length > 1 ? { credential: { type: "string", enum: names } } : ({} as Record<string, never>);
  },
};

function chosen(session: Session, name: string | undefined): string[] {
  const names = credentialsOf(session);
  if (name === undefined || names.includes(name)) return name === undefined ? names : [name];
  throw new Failure("schema_validation", `Give \`credential\` as one of: ${names.join(", ")}.`, {
    issues: [{ path: "credential", code: "enum", expected: names }],
  });
}

async function currentUser(context: CallContext) {
  const { name, email, provider, subject, roles, scopes, client } = context.caller;
  const [tenancy] = usableServices(context).flatMap((service) => service.tenancy ?? []);
  const warnings: string[] = [];
  const reach =
    tenancy &&
    (await reachOf(context, tenancy, "stored").catch((error) => {
      if (!(error instanceof Failure)) throw error;
      warnings.push(`The current tenant is not known: ${error.message}`);
    }));
  const data = { name, email, provider, subject, roles, scopes, client };
  return {
    envelope: {
      outcome: "ok" as const,
      data,
      warnings: warnings.length > 0 ? warnings : undefined,
      tenant: reach ? reach.current : undefined,
    },
  };
}

export const accountTools = fixedToolset([
  fixedTool({
    name: "current_user",
    title: "Current user",
    description: "Shows who is signed in, with their roles and current tenant.",
    annotations: LOCAL_READ,
    input: {},
    exists,
    run: currentUser,
  }),
  fixedTool({
    name: "auth_status",
    title: "Linked accounts",
    description: "Shows which upstream accounts are linked, without contacting them.",
    annotations: LOCAL_READ,
    input: {},
    exists,
    async run(context) {
      const links = await linksOf(context);
      const status = credentialsOf(context).map((credential) => {
        const own = links.filter((link) => link.credential === credential);
        const details = own.map(({ reach, scopes, linkedAt, expiresAt }) => ({
          tenant: reach || undefined,
          scopes,
          linkedAt: iso(linkedAt),
          accessTokenExpiresAt: iso(expiresAt),
        }));
        return { credential, linked: own.length > 0, links: details };
      });
      return ok(status);
    },
  }),
  fixedTool({
    name: "authenticate",
    title: "Link an account",
    description: "Gives the page where the user links an upstream account, again or for another company.",
    annotations: LOCAL_READ,
    ...choice,
    exists,
    run: (context, { credential }) =>
      ok(
        chosen(context, credential).map((name) => ({
          credential: name,
          label: labelOf(context.gateway.manifest.config, name),
          url: linkUrl(context.gateway, context.caller, name),
        })),
      ),
  }),
  fixedTool({
    name: "clear_auth",
    title: "Unlink an account",
    description:
      "Removes the user's link to an upstream account and revokes it there. Their other connections lose it too.",
    annotations: { ...LOCAL_CHANGE, destructiveHint: true, openWorldHint: true },
    ...choice,
    exists,
    listed: ({ caller }) => caller.scopes.includes("mcp:write"),
    async run(context, { credential }) {
      if (!context.caller.scopes.includes("mcp:write"))
        throw new Failure(
          "forbidden",
          "This connection lacks the scope mcp:write. The user can unlink on the account page.",
        );
      const links = await linksOf(context);
      const data = [];
      for (const name of chosen(context, credential)) {
        const reaches = links.filter((link) => link.credential === name).map(({ reach }) => reach);
        data.push({ credential: name, ...(await removeLinks(context.gateway, context.caller, name, reaches)) });
      }
      const unconfirmed = data.some(({ removed, revoked }) => revoked < removed);
      return {
        envelope: {
          outcome: "ok",
          data,
          warnings: unconfirmed
            ? ["The gateway has forgotten it, but the upstream confirmed no revocation. The user can revoke it there."]
            : undefined,
        },
      };
    },
  }),
  fixedTool({
    name: "server_info",
    title: "Server information",
    description: "Shows the gateway's version and this server's services.",
    annotations: LOCAL_READ,
    input: {},
    exists,
    run: (context) =>
      ok({
        name: "monban",
        version: VERSION,
        transport: "streamable-http",
        url: `${context.gateway.origin}${context.server.path}`,
        services: usableServices(context).map(({ name }) => name),
      }),
  }),
]);
