import { providerOf } from "../../auth/credentials/kinds.ts";
import { isUsedByService, personalCredentials, saveLink } from "../../auth/credentials/links.ts";
import { checkIssuer } from "../../auth/credentials/registration.ts";
import { enrol, isAdmitted, loadPerson, OWNER } from "../../auth/identity/people.ts";
import { type Grant, redeem } from "../../auth/identity/upstream-sign-in.ts";
import { forgetUser } from "../../auth/recent.ts";
import { memberLine } from "../../config/members.ts";
import { recordEvent } from "../../state/audit-trail.ts";
import { directory, userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { Profile } from "../../state/stores/account.ts";
import { signInKey } from "../../state/stores/links.ts";
import type { PageContext } from "../context.ts";
import { clearCookie, readSealed } from "../cookies.ts";
import { renderMessage } from "../layout.ts";
import { redirectToJoin } from "../people/join.ts";
import { startSession } from "../session.ts";
import { completeGoal, type Flow, flowCookie, type Goal, linkThenCompleteGoal } from "./flow.ts";
import { redirectToLinked } from "./link.ts";
import { nameLinkedTenant } from "./link-checks.ts";
import { explainFailedSignIn, explainProviderError } from "./provider-errors.ts";
import { words } from "./words.ts";

async function refusePerson(c: PageContext, profile: Profile) {
  const line = memberLine(profile);
  // Someone who is not admitted has no Durable Object, so the audit record goes to the owner's.
  const { userId } = await enrol(c.env.gateway, OWNER);
  await recordEvent(c.env.gateway, {
    event: "sign_in",
    userId,
    user: profile.name,
    subject: line,
    decision: "refused",
  });
  return redirectToJoin(c, profile);
}

/** Whether the person is connecting a client to a server whose calls use this credential. */
function connectsThrough(gateway: Gateway, goal: Goal, credential: string): boolean {
  const server = "consent" in goal ? gateway.manifest.servers[goal.consent.server] : undefined;
  return server !== undefined && personalCredentials(gateway, server).includes(credential);
}

async function finishSignIn(c: PageContext, credential: string, goal: Goal, { profile, tokens, tenantId }: Grant) {
  const { gateway } = c.env;
  if (!profile) return renderMessage(c, 502, words(c).badRequest, words(c).unknownPerson);
  const admission = await directory(gateway.env).admissions.of(profile);
  if (!isAdmitted(gateway.manifest.config, profile, admission)) return refusePerson(c, profile);
  const session = await enrol(gateway, profile, Date.now());
  const holder = { userId: session.userId, name: profile.name };
  const state = userState(gateway.env, holder.userId);
  const key = { credential, tenantId };
  const options = { isSignInAccount: true, incidental: !connectsThrough(gateway, goal, credential) };
  let linked = false;
  if (isUsedByService(gateway, credential)) linked = await saveLink(gateway, holder, key, tokens, options);
  else await state.links.save(signInKey(credential), tokens, { isSignInAccount: true });
  await state.signIn.begin();
  forgetUser(holder.userId);
  await recordEvent(gateway, {
    event: "sign_in",
    userId: holder.userId,
    user: holder.name,
    subject: credential,
    decision: "allowed",
  });
  await startSession(c, session);
  if (linked) await nameLinkedTenant(gateway, holder.userId, key);
  return linkThenCompleteGoal(c, holder, goal, linked ? { [credential]: [tenantId] } : undefined);
}

async function finishLink(c: PageContext, { credential, goal, link }: Flow, { profile, tokens, tenantId }: Grant) {
  const { gateway } = c.env;
  const t = words(c);
  const person = link && (await loadPerson(gateway, link.userId));
  const retry = { href: `/link/${credential}`, label: t.tryAgain };
  if (!person || c.var.viewer?.userId !== link.viewerId) return renderMessage(c, 403, t.notLinked, t.notYours, retry);
  const isSignInAccount = person.provider === credential;
  if (isSignInAccount && profile?.subject !== person.subject)
    return renderMessage(c, 403, t.notLinked, t.otherAccount, retry);
  const key = { credential, tenantId };
  if (link.connectionId || link.allConnections)
    await userState(gateway.env, person.userId).connections.allowLink(key, link.connectionId);
  await saveLink(gateway, person, key, tokens, { isSignInAccount });
  await nameLinkedTenant(gateway, person.userId, key);
  return goal
    ? completeGoal(c, person, goal)
    : redirectToLinked(c, credential, { user: person.userId, tenant: tenantId });
}

/** Handles the callback URL, to which every provider sends people back. */
export async function callback(c: PageContext): Promise<Response> {
  const { gateway } = c.env;
  const t = words(c);
  const query = new URL(c.req.url).searchParams;
  const state = query.get("state") ?? "";
  const flow = await readSealed<Flow>(c, flowCookie(state));
  const provider = flow && providerOf(gateway, flow.credential);
  if (flow?.state !== state || !provider)
    return renderMessage(c, 400, t.badRequest, t.expired, { href: "/sign-in", label: t.signIn });
  clearCookie(c, flowCookie(state));
  const { credential, goal, link } = flow;
  if (!query.get("code")) return explainProviderError(c, flow, query);
  const expectedSubject = link && c.var.viewer?.provider === credential ? c.var.viewer.subject : undefined;
  let grant: Grant;
  try {
    checkIssuer(provider, query);
    grant = await redeem(gateway, { ...provider, client: flow.client }, flow, query, expectedSubject);
  } catch (error) {
    return explainFailedSignIn(c, flow, error);
  }
  return link ? finishLink(c, flow, grant) : finishSignIn(c, credential, goal ?? { returnTo: "/" }, grant);
}
