import { providerOf, saveLink } from "../../auth/credentials/links.ts";
import { checkIssuer } from "../../auth/credentials/registration.ts";
import { enrol, isAdmitted, loadPerson, OWNER, OWNER_ID } from "../../auth/identity/people.ts";
import { type Grant, redeem } from "../../auth/identity/upstream-sign-in.ts";
import { forgetUser } from "../../auth/recent.ts";
import { memberLine } from "../../config/members.ts";
import { recordEvent } from "../../state/audit-trail.ts";
import { directory } from "../../state/env.ts";
import type { Profile } from "../../state/stores/account.ts";
import type { PageContext } from "../context.ts";
import { clearCookie, readSealed } from "../cookies.ts";
import { renderMessage } from "../layout.ts";
import { redirectToJoin } from "../people/join.ts";
import { startSession } from "../session.ts";
import { denyClient, type Flow, flowCookie, type Goal, linkOrReachGoal, reachGoal, refuseSignIn } from "./flow.ts";
import { redirectToLinked } from "./link.ts";
import { words } from "./words.ts";

async function refusePerson(c: PageContext, profile: Profile) {
  const line = memberLine(profile);
  // A stranger gets no object of their own, so the owner's keeps the record.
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

async function finishSignIn(c: PageContext, credential: string, goal: Goal, { profile, tokens, reach }: Grant) {
  const { gateway } = c.env;
  if (!profile) return renderMessage(c, 502, words(c).badRequest, words(c).unknownPerson);
  const admission = await directory(gateway.env).admissions.of(profile);
  if (!isAdmitted(gateway.manifest.config, profile, admission)) return refusePerson(c, profile);
  const session = await enrol(gateway, profile, Date.now());
  const holder = { userId: session.userId, name: profile.name };
  forgetUser(session.userId);
  await recordEvent(gateway, {
    event: "sign_in",
    userId: holder.userId,
    user: holder.name,
    subject: credential,
    decision: "allowed",
  });
  await startSession(c, session);
  // Tokens that no service uses are not worth keeping.
  if (!Object.values(gateway.manifest.services).some((service) => service.credential === credential))
    return linkOrReachGoal(c, holder, goal);
  await saveLink(gateway, holder, credential, { reach, tokens, unlessNarrower: "returnTo" in goal });
  return linkOrReachGoal(c, holder, goal, { [credential]: [reach] });
}

async function finishLink(
  c: PageContext,
  { credential, goal }: Flow,
  link: NonNullable<Flow["link"]>,
  { profile, tokens, reach }: Grant,
) {
  const { gateway } = c.env;
  const t = words(c);
  const person = await loadPerson(gateway, link.userId);
  if (!person || c.var.viewer?.userId !== link.viewerId) return renderMessage(c, 403, t.notLinked, t.notYours);
  if (person.userId !== OWNER_ID && person.provider === credential && profile?.subject !== person.subject)
    return renderMessage(c, 403, t.notLinked, t.otherAccount, { href: `/link/${credential}`, label: t.tryAgain });
  await saveLink(gateway, person, credential, { reach, tokens, connectionId: link.connectionId });
  return goal ? reachGoal(c, person, goal) : redirectToLinked(c, credential, person.userId);
}

/** Where every provider sends people back. */
export async function callback(c: PageContext): Promise<Response> {
  const t = words(c);
  const query = new URL(c.req.url).searchParams;
  const state = query.get("state") ?? "";
  const flow = await readSealed<Flow>(c, flowCookie(state));
  const provider = flow && providerOf(c.env.gateway, flow.credential);
  if (flow?.state !== state || !provider)
    return renderMessage(c, 400, t.badRequest, t.expired, { href: "/sign-in", label: t.signIn });
  clearCookie(c, flowCookie(state));
  const { goal, link } = flow;
  if (!query.get("code"))
    return goal && "consent" in goal ? denyClient(c, goal.consent) : renderMessage(c, 400, t.badRequest, t.declined);
  let grant: Grant;
  try {
    checkIssuer(provider, query);
    grant = await redeem(c.env.gateway, { ...provider, client: flow.client }, flow, query);
  } catch (error) {
    return refuseSignIn(c, error);
  }
  return link ? finishLink(c, flow, link, grant) : finishSignIn(c, flow.credential, goal ?? { returnTo: "/" }, grant);
}
