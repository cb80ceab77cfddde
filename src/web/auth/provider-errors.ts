import { type AuthRequest, authorizationErrorRedirect } from "@cloudflare/workers-oauth-provider";
import { html } from "hono/html";
import { labelOf } from "../../auth/credentials/kinds.ts";
import { enrol, OWNER } from "../../auth/identity/people.ts";
import { Failure } from "../../base/failure.ts";
import { log, logError } from "../../base/log.ts";
import { recordEvent } from "../../state/audit-trail.ts";
import type { PageContext } from "../context.ts";
import { wording } from "../language.ts";
import { renderMessage } from "../layout.ts";
import { escapeUntrusted } from "../text.ts";

const words = wording(
  {
    title: "This sign-in cannot go on",
    declined: (provider: string) =>
      `${provider} did not grant access. Try again if you cancelled by mistake. If you did not cancel, ask whoever manages ${provider} to give you this application.`,
    outage: (provider: string) =>
      `${provider} is not working at the moment. This is not about your account. Try again in a few minutes.`,
    scopes: (provider: string) =>
      `${provider} does not accept the scopes that this gateway asks for. You cannot mend this yourself: ask the gateway's owner to correct the credential's scopes.`,
    settings: (provider: string) =>
      `This gateway's settings for ${provider} do not work. You cannot mend this yourself: pass the details below to the gateway's owner.`,
    unverified: (provider: string) =>
      `The answer from ${provider} could not be verified. Try again, and tell the gateway's owner if it goes on.`,
    details: "Details for the owner:",
    tryAgain: "Try again",
  },
  {
    title: "サインインを続けられません",
    declined: (provider) =>
      `${provider} でアクセスが許可されませんでした。誤ってキャンセルした場合はやり直してください。キャンセルしていない場合は、${provider} の管理者にこのアプリの割り当てを依頼してください。`,
    outage: (provider) =>
      `現在 ${provider} に障害が起きています。あなたのアカウントの問題ではありません。数分後にやり直してください。`,
    scopes: (provider) =>
      `ゲートウェイが求めるスコープを ${provider} が受け付けません。ご自身では解決できないため、ゲートウェイの管理者に scopes の修正を依頼してください。`,
    settings: (provider) =>
      `ゲートウェイの ${provider} の設定に問題があります。ご自身では解決できないため、下の詳細をゲートウェイの管理者に伝えてください。`,
    unverified: (provider) =>
      `${provider} の応答を検証できませんでした。やり直して、続く場合はゲートウェイの管理者に連絡してください。`,
    details: "管理者向けの詳細:",
    tryAgain: "やり直す",
  },
);

type Cause = "declined" | "outage" | "scopes" | "settings" | "unverified";

/** The parts of a failed authorization request that are needed to start it again. */
interface FailedFlow {
  credential: string;
  goal?: { consent: { request: AuthRequest } } | { returnTo: string };
  link?: { userId: string; connectionId?: string };
}

const MAX_DETAIL_LENGTH = 300;

function causeOf(code: string): Cause {
  if (/^(server_error|temporarily_unavailable)$/.test(code)) return "outage";
  if (/denied|cancel|^(interaction|login|consent)_required$/.test(code)) return "declined";
  return code === "invalid_scope" ? "scopes" : "settings";
}

function consentUrl({
  clientId,
  redirectUri,
  scope,
  state,
  resource,
  codeChallenge,
  codeChallengeMethod,
}: AuthRequest) {
  const given = {
    response_type: "code",
    client_id: clientId,
    redirect_uri: redirectUri,
    scope: scope.join(" "),
    state,
    resource: resource && String(resource),
    code_challenge: codeChallenge,
    code_challenge_method: codeChallengeMethod,
  };
  return `/authorize?${new URLSearchParams(Object.entries(given).filter((entry): entry is [string, string] => Boolean(entry[1])))}`;
}

function retryUrl({ credential, goal, link }: FailedFlow): string {
  if (goal && "consent" in goal) return consentUrl(goal.consent.request);
  if (!link) return `/sign-in?${new URLSearchParams({ to: goal?.returnTo ?? "/" })}`;
  const connection = link.connectionId && { connection: link.connectionId };
  return `/link/${credential}?${new URLSearchParams({ user: link.userId, ...connection })}`;
}

/** Nobody is signed in yet, so the owner's object keeps the record. */
async function report({ env: { gateway } }: PageContext, { credential }: FailedFlow, code: string): Promise<void> {
  log({ event: "sign_in_failed", credential, code });
  const { userId } = await enrol(gateway, OWNER);
  await recordEvent(gateway, { event: "sign_in_failed", userId, user: "unknown", subject: credential, outcome: code });
}

function renderCause(c: PageContext, flow: FailedFlow, cause: Cause, details?: string) {
  const t = words(c);
  const sentence = t[cause](labelOf(c.env.gateway.manifest.config, flow.credential));
  const message = html`${sentence}${details && html`<br><small>${t.details} <span lang="en">${escapeUntrusted(details.slice(0, MAX_DETAIL_LENGTH))}</span></small>`}`;
  const status = cause === "declined" ? 400 : 502;
  return renderMessage(c, status, t.title, message, { href: retryUrl(flow), label: t.tryAgain });
}

/** The provider sent the person back with an error in place of a code. */
export async function explainProviderError(
  c: PageContext,
  flow: FailedFlow,
  query: URLSearchParams,
): Promise<Response> {
  const code = /^[\w.-]{1,60}$/.exec(query.get("error") ?? "")?.[0] ?? "no_code";
  const cause = causeOf(code);
  await report(c, flow, code);
  if (cause === "declined" && flow.goal && "consent" in flow.goal)
    return c.redirect(authorizationErrorRedirect(flow.goal.consent.request, "access_denied"), 303);
  return renderCause(c, flow, cause, [code, query.get("error_description")].filter(Boolean).join(": "));
}

/** One of the gateway's own requests to the provider failed. */
export async function explainFailedSignIn(c: PageContext, flow: FailedFlow, error: unknown): Promise<Response> {
  if (!(error instanceof Failure)) logError(error, { credential: flow.credential });
  await report(c, flow, error instanceof Failure ? error.type : "unverified");
  if (!(error instanceof Failure) || error.type === "auth_required") return renderCause(c, flow, "unverified");
  return renderCause(c, flow, error.type === "upstream_failure" ? "outage" : "settings", error.message);
}
