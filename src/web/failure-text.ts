import { html } from "hono/html";
import type { Failure, FailureType } from "../base/failure.ts";
import type { PageContext } from "./context.ts";
import { wording } from "./language.ts";
import { escapeUntrusted, type Html } from "./text.ts";

const words = wording(
  {
    forbidden: "You no longer have access to this. Ask the gateway's owner if you still need it.",
    unlinked: "Your account at the service is not linked. Link it on the account page, then try again.",
    busy: "There have been too many requests. Wait a minute, then try again.",
    settings: "The gateway's settings for this service do not work. Ask the gateway's owner to check them.",
    tooLarge: "This is larger than the gateway allows. Ask the gateway's owner to raise the limit.",
    other: "The service did not give a usable answer. Try again, and tell the gateway's owner if it goes on.",
    detail: "Details for the owner:",
  },
  {
    forbidden: "この操作の権限がありません。必要な場合は管理者に依頼してください。",
    unlinked: "サービスのアカウントが連携されていません。アカウントページで連携してから、もう一度お試しください。",
    busy: "リクエストが多すぎます。1分ほど待ってから、もう一度お試しください。",
    settings: "このサービスの設定に問題があります。管理者に確認を依頼してください。",
    tooLarge: "ゲートウェイの上限を超えています。管理者に上限の変更を依頼してください。",
    other: "サービスから正しい応答がありませんでした。もう一度試し、続く場合は管理者に連絡してください。",
    detail: "管理者向けの詳細:",
  },
);

const SENTENCE_FOR: Partial<Record<FailureType, keyof ReturnType<typeof words>>> = {
  forbidden: "forbidden",
  tenant_mismatch: "forbidden",
  auth_required: "unlinked",
  rate_limited: "busy",
  not_configured: "settings",
  upstream_auth: "settings",
  too_large: "tooLarge",
};

/** A failure's own message is English and written for an agent, so a page says what a person can do about it first. */
export function explainFailure(c: PageContext, { type, message }: Failure, ownSentence?: string): Html {
  const t = words(c);
  return html`${ownSentence ?? t[SENTENCE_FOR[type] ?? "other"]}<br><small>${t.detail} <span lang="en">${escapeUntrusted(message)}</span></small>`;
}
