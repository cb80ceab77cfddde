import { wording } from "../language.ts";

export const words = wording(
  {
    gone: "This link has expired",
    askAgain: "Ask the agent for a new one.",
    failed: "The file cannot be fetched",
    upload: "Upload a file",
    lead: (name: string, megabytes: string) =>
      `The file is kept for a day for ${name}'s agent to use. One file, of up to ${megabytes} MB.`,
    file: "File",
    send: "Upload",
    done: "File received",
    received: (name: string) =>
      `This link holds “${name}”, and takes no other file. Go back to your agent and say that the file is there.`,
    refused: "The file was not stored",
    problems: {
      taken: "This link already has its file. Ask the agent for a new link.",
      too_large: "It is larger than this gateway accepts. Make it smaller.",
      full: "You have too many uploaded files. They expire after a day.",
      cut_short: "It did not arrive whole. Send it again.",
      missing: "Send exactly one file that is not empty.",
    },
  },
  {
    gone: "このリンクは期限切れです",
    askAgain: "エージェントに新しいリンクを依頼してください。",
    failed: "ファイルを取得できません",
    upload: "ファイルをアップロード",
    lead: (name, megabytes) =>
      `${name} のエージェントが使えるよう、1日だけ保管します。${megabytes} MB までのファイルを1つ選んでください。`,
    file: "ファイル",
    send: "アップロード",
    done: "ファイルを受け取りました",
    received: (name) =>
      `このリンクには「${name}」が保存されています。別のファイルは追加できません。エージェントに戻り、アップロードが済んだことを伝えてください。`,
    refused: "ファイルは保存されませんでした",
    problems: {
      taken: "このリンクにはすでにファイルがあります。エージェントに新しいリンクを依頼してください。",
      too_large: "上限を超えています。ファイルを小さくしてください。",
      full: "アップロード済みのファイルが多すぎます。1日たつと削除されます。",
      cut_short: "最後まで届きませんでした。もう一度送ってください。",
      missing: "空でないファイルを1つだけ送ってください。",
    },
  },
);
