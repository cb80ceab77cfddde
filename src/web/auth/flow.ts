import { type AuthRequest, authorizationErrorRedirect } from "@cloudflare/workers-oauth-provider";
import { providerOf, signsIn } from "../../auth/credentials/kinds.ts";
import { personalCredentials } from "../../auth/credentials/links.ts";
import { registerClient } from "../../auth/credentials/registration.ts";
import type { Holder } from "../../auth/identity/caller.ts";
import { enrol, loadPerson, OWNER } from "../../auth/identity/people.ts";
import { authorizationUrl, type FlowSecrets } from "../../auth/identity/upstream-sign-in.ts";
import { checkAdminKey, throttled } from "../../auth/limits.ts";
import { newConnectionId } from "../../auth/oauth/connections.ts";
import { type GrantProps, oauthApi } from "../../auth/oauth/server.ts";
import { randomHex } from "../../base/bytes.ts";
import { recordEvent } from "../../state/audit-trail.ts";
import { userState } from "../../state/env.ts";
import type { RegisteredClient } from "../../state/provider.ts";
import type { PageContext } from "../context.ts";
import { clearCookie, writeSealed } from "../cookies.ts";
import { formOf, reopenLink, wasShownToViewer } from "../forms.ts";
import { renderMessage } from "../layout.ts";
import { startSession } from "../session.ts";
import { explainFailedSignIn } from "./provider-errors.ts";
import { providersFor, THIS_SESSION } from "./sign-in-choices.ts";
import { words } from "./words.ts";

/** A client's request, as the person has agreed to it. */
export interface Consent {
  request: AuthRequest;
  client: string;
  server: string;
}

/** What a sign-in is for: to connect a client, or to open a page. */
export type Goal = { consent: Consent } | { returnTo: string };

/**
 * One authorization request to a provider, from the redirect to the callback. It is kept in a sealed cookie, which ties
 * it to one browser and costs no storage.
 */
export interface Flow extends FlowSecrets {
  credential: string;
  goal?: Goal;
  /** The OAuth client that was registered for this request. */
  client?: RegisteredClient;
  /** Set where someone who is already signed in links an account. */
  link?: Holder & { viewerId: string; connectionId?: string; allConnections?: boolean };
}

const FLOW_SECONDS = 900;
const MAX_COOKIE_LENGTH = 3900;

export const flowCookie = (state: string): string => `flow-${state.replace(/\W/g, "").slice(0, 8)}`;

export async function redirectToProvider(c: PageContext, plan: Omit<Flow, keyof FlowSecrets>): Promise<Response> {
  const provider = providerOf(c.env.gateway, plan.credential);
  if (!provider) return c.notFound();
  const flow: Flow = { ...plan, state: randomHex(), verifier: randomHex(32), nonce: randomHex() };
  try {
    flow.client = await registerClient(c.env.gateway, provider);
    const url = await authorizationUrl(c.env.gateway, { ...provider, client: flow.client }, flow);
    if ((await writeSealed(c, flowCookie(flow.state), flow, FLOW_SECONDS)) <= MAX_COOKIE_LENGTH)
      return c.redirect(url, 303);
    clearCookie(c, flowCookie(flow.state));
    return renderMessage(c, 400, words(c).badRequest, words(c).clientFault);
  } catch (error) {
    return explainFailedSignIn(c, flow, error);
  }
}

export const denyClient = (c: PageContext, { request }: Consent): Response =>
  c.redirect(authorizationErrorRedirect(request, "access_denied"), 303);

/**
 * Opens the page, or connects the client, that the sign-in was for. `allowedLinks` are the links that this sign-in
 * made, to which the new connection is confined.
 */
export async function completeGoal(
  c: PageContext,
  { userId, name }: Holder,
  goal: Goal,
  allowedLinks?: Record<string, string[]>,
): Promise<Response> {
  if ("returnTo" in goal) return c.redirect(goal.returnTo, 303);
  const { gateway } = c.env;
  const { request, client, server } = goal.consent;
  const props: GrantProps = { connectionId: newConnectionId() };
  const times = { createdAt: Date.now(), expiresAt: Date.now() + FLOW_SECONDS * 1000 };
  await userState(gateway.env, userId).connections.add({
    id: props.connectionId,
    kind: "oauth",
    client,
    scopes: request.scope,
    servers: [server],
    reaches: allowedLinks,
    ...times,
  });
  await recordEvent(gateway, {
    event: "connection_created",
    userId,
    user: name,
    client,
    server,
    subject: props.connectionId,
  });
  const { redirectTo } = await oauthApi(gateway)
    // One client id can stand for all of a person's devices.
    .completeAuthorization({ request, userId, scope: request.scope, props, metadata: {}, revokeExistingGrants: false });
  return c.redirect(redirectTo, 303);
}

/** An upstream that nobody signs in through is linked on the way, so that the client's first call works. */
export async function linkThenCompleteGoal(
  c: PageContext,
  holder: Holder,
  goal: Goal,
  allowedLinks?: Record<string, string[]>,
): Promise<Response> {
  const { gateway } = c.env;
  const server = "consent" in goal ? gateway.manifest.servers[goal.consent.server] : undefined;
  const own = server ? personalCredentials(gateway, server) : [];
  const [only = ""] = own.length === 1 ? own : [];
  const provider = providerOf(gateway, only);
  const wanted =
    provider &&
    !signsIn(provider.credential) &&
    !(await loadPerson(gateway, holder.userId))?.links.some((link) => link.credential === only);
  if (!wanted) return completeGoal(c, holder, goal, allowedLinks);
  return redirectToProvider(c, {
    credential: only,
    goal,
    link: { userId: holder.userId, name: holder.name, viewerId: holder.userId },
  });
}

function tooManyAttempts(c: PageContext, seconds: number) {
  c.header("retry-after", String(seconds));
  return renderMessage(c, 429, words(c).tooMany, words(c).wait(seconds), reopenLink(c));
}

/** Acts on the posted `signInChoices`. Where the form must be shown again, it returns the reason as text. */
export async function beginSignIn(c: PageContext, goal: Goal): Promise<Response | string> {
  const { gateway } = c.env;
  const wait = await throttled(gateway, c.req.raw, "signInsPerMinute");
  if (wait) return tooManyAttempts(c, wait);
  const [key, via] = [formOf(c).get("admin_key") ?? "", formOf(c).get("via") ?? ""];
  if (!key && via === THIS_SESSION) {
    if (!c.var.viewer) return words(c).sessionEnded;
    return wasShownToViewer(c) ? linkThenCompleteGoal(c, c.var.viewer, goal) : words(c).sessionChanged;
  }
  if (!key && providersFor(c).includes(via)) return redirectToProvider(c, { credential: via, goal });
  if (!key) return words(c).noKey;
  const verdict = await checkAdminKey(gateway, c.req.raw, key);
  if (typeof verdict === "object") return tooManyAttempts(c, verdict.retryAfter);
  const session = await enrol(gateway, OWNER, verdict ? Date.now() : undefined);
  await recordEvent(gateway, {
    event: "sign_in",
    userId: session.userId,
    user: OWNER.name,
    decision: verdict ? "allowed" : "refused",
  });
  if (!verdict) return words(c).wrongKey;
  await startSession(c, session);
  return linkThenCompleteGoal(c, { userId: session.userId, name: OWNER.name }, goal);
}
