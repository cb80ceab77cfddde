import type { ChangeRefusal } from "../../auth/team/change.ts";
import type { Language } from "../language.ts";

type Sentences = Record<ChangeRefusal["reason"], (name: string, known: string) => string>;

const SENTENCES: Record<Language, Sentences> = {
  en: {
    bad_line: (name) =>
      `"${name}" names nobody. Use an address, "*@example.com", "group:NAME", "CREDENTIAL:SUBJECT", "CREDENTIAL:*" or "anyone".`,
    not_one_person: (name) => `"${name}" can name many people. Give one person's address, id or "CREDENTIAL:SUBJECT".`,
    unknown_person: (name) => `Nobody has the id ${name}. "npx --no monban people list" shows the ids.`,
    not_added: (name) =>
      `"${name}" is not a line that was added. To stop one person, use "npx --no monban people suspend".`,
    in_configuration: (name) =>
      `"${name}" is in the configuration. Remove it there and deploy, or stop one person now with "npx --no monban people suspend".`,
    owner: () =>
      "The owner is always admitted and holds every role. To shut out a former owner, change MONBAN_ADMIN_KEY.",
    not_suspended: (name) => `${name} is not suspended.`,
    all_paused: (name) =>
      `Every service is paused, so ${name} cannot be resumed alone. Resume all, then pause the others.`,
    unknown_role: (name, known) => `There is no role "${name}". The deployed roles are: ${known}.`,
    unknown_provider: (name, known) => `Nobody signs in through "${name}". People sign in through: ${known}.`,
    no_addresses: (name, known) =>
      `Nothing was changed: "${name}" would match nobody, because no provider here (${known}) vouches for addresses. Use "CREDENTIAL:SUBJECT", which "npx --no monban people list" shows, and so does the page that refuses a person.`,
    unknown_service: (name, known) => `There is no service "${name}". The deployed services are: ${known}.`,
    role_not_given: (name, known) => `That line does not give the role "${name}". It gives: ${known}.`,
  },
  ja: {
    bad_line: (name) =>
      `「${name}」は誰にも該当しません。メールアドレス、*@example.com、group:名前、認証情報名:ID、認証情報名:*、anyone のいずれかを入力してください。`,
    not_one_person: (name) => `「${name}」は複数の人に該当します。1人のメールアドレスかIDを指定してください。`,
    unknown_person: (name) => `ID ${name} の人はいません。`,
    not_added: (name) => `「${name}」は追加された許可ではありません。1人だけ止めるには利用停止を使ってください。`,
    in_configuration: (name) =>
      `「${name}」は設定ファイルに書かれています。そこから削除してデプロイするか、1人だけなら利用停止を使ってください。`,
    owner: () =>
      "管理者は常に許可され、すべてのロールを持ちます。以前の管理者を止めるには MONBAN_ADMIN_KEY を変更してください。",
    not_suspended: (name) => `${name} は利用停止されていません。`,
    all_paused: (name) =>
      `全サービスが停止中のため、${name} だけは再開できません。すべて再開してから、他を停止してください。`,
    unknown_role: (name, known) => `ロール「${name}」はありません。定義済みのロール: ${known}`,
    unknown_provider: (name, known) => `「${name}」ではサインインできません。サインイン方法: ${known}`,
    no_addresses: (name, known) =>
      `何も変更していません。サインイン方法（${known}）がメールアドレスを保証しないため、「${name}」は誰にも該当しません。本人にサインイン画面から利用を申請してもらうか、「認証情報名:ID」の形式で入力してください。`,
    unknown_service: (name, known) => `サービス「${name}」はありません。定義済みのサービス: ${known}`,
    role_not_given: (name, known) => `この許可はロール「${name}」を付与していません。付与しているロール: ${known}`,
  },
};

export function explainRefusal(language: Language, refusal: ChangeRefusal): string {
  const known = "known" in refusal ? refusal.known.join(", ") : "";
  return SENTENCES[language][refusal.reason](refusal.name, known || (language === "ja" ? "なし" : "none"));
}
