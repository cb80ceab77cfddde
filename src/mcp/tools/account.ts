import { z } from "zod";
import type { RequestContext, Step } from "../../audit/invocation.ts";
import { labelOf } from "../../auth/credentials/kinds.ts";
import { linkUrl } from "../../auth/credentials/link-url.ts";
import { personalCredentials, removeLinks } from "../../auth/credentials/links.ts";
import { loadCaller } from "../../auth/identity/people.ts";
import { Failure } from "../../base/failure.ts";
import { iso } from "../../base/time.ts";
import { VERSION } from "../../base/version.ts";
import { loadTenantAccess } from "../../call/tenant/membership.ts";
import { decide } from "../../policy/decide.ts";
import { mayHaveEffect } from "../../policy/listing.ts";
import { fixedTool, fixedToolset } from "../fixed-tool.ts";
import { ok } from "../result/envelope.ts";
import { LOCAL_CHANGE, LOCAL_READ } from "../toolset.ts";
import { usableServices } from "./usable.ts";

const credentialsOf = (context: RequestContext) =>
  personalCredentials(context.gateway, { allServices: usableServices(context).map(({ name }) => name) });
const exists = (context: RequestContext) => personalCredentials(context.gateway, context.server).length > 0;

const linksOf = async ({ gateway, caller }: RequestContext) =>
  ((await loadCaller(gateway, caller.userId, caller.connectionId)) ?? caller).links;

const choice = {
  input: { credential: z.string().optional() },
  advertise(context: RequestContext) {
    const names = credentialsOf(context);
    return names.length > 1 ? { credential: { type: "string", enum: names } } : ({} as Record<string, never>);
  },
};

function chosen(context: RequestContext, name: string | undefined): string[] {
  const names = credentialsOf(context);
  if (name === undefined || names.includes(name)) return name === undefined ? names : [name];
  throw new Failure("schema_validation", `Give \`credential\` as one of: ${names.join(", ")}.`, {
    issues: [{ path: "credential", code: "enum", expected: names }],
  });
}

async function currentUser(step: Step) {
  const { name, email, provider, subject, roles, scopes, client } = step.caller;
  const [tenancy] = usableServices(step).flatMap((service) => service.tenancy ?? []);
  const warnings: string[] = [];
  const access =
    tenancy &&
    (await loadTenantAccess(step, tenancy, "stored").catch((error) => {
      if (!(error instanceof Failure)) throw error;
      warnings.push(`The current tenant is not known: ${error.message}`);
    }));
  const data = { name, email, provider, subject, roles, scopes, client };
  return {
    envelope: {
      outcome: "ok" as const,
      data,
      warnings: warnings.length > 0 ? warnings : undefined,
      tenant: access ? access.current : undefined,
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
    async run(step) {
      const links = await linksOf(step);
      const status = credentialsOf(step).map((credential) => {
        const own = links.filter((link) => link.credential === credential);
        const details = own.map(({ tenantId, refused, scopes, linkedAt, expiresAt }) => ({
          tenant: tenantId || undefined,
          mustLinkAgain: refused,
          scopes,
          linkedAt: iso(linkedAt),
          accessTokenExpiresAt: iso(expiresAt),
        }));
        return { credential, linked: own.some(({ refused }) => !refused), links: details };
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
    run: (step, { credential }) =>
      ok(
        chosen(step, credential).map((name) => ({
          credential: name,
          label: labelOf(step.gateway.manifest.config, name),
          url: linkUrl(step.gateway, step.caller, name),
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
    listed: (context) => mayHaveEffect(context, "write"),
    async run(step, { credential }) {
      const decision = decide(step, { effect: "write" });
      if (!decision.allowed)
        throw new Failure(
          "forbidden",
          `Nothing was unlinked: ${decision.reason}. The user can unlink on the account page.`,
        );
      const links = await linksOf(step);
      const data = [];
      for (const name of chosen(step, credential)) {
        const tenantIds = links.filter((link) => link.credential === name).map(({ tenantId }) => tenantId);
        data.push({ credential: name, ...(await removeLinks(step.gateway, step.caller, name, tenantIds)) });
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
    run: (step) =>
      ok({
        name: "monban",
        version: VERSION,
        transport: "streamable-http",
        url: `${step.gateway.origin}${step.server.path}`,
        services: usableServices(step).map(({ name }) => name),
      }),
  }),
]);
