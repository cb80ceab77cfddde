import type { Step } from "../../audit/invocation.ts";
import type { Call } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { shownHeaders } from "../../upstream/decode/headers.ts";
import { type FileDescription, linkToFile } from "../files/deliver.ts";

/** What a reply holds besides its data. It is shown in a result's `source`. */
export interface ReplyDetails {
  headers?: Record<string, string>;
  /** The exact bytes of an attachment whose decoded content is the result's data. */
  file?: FileDescription;
}

/** Gives nothing for merged pages, which one reply's details would misdescribe, or for a narrow tool. */
export async function replyDetails(step: Step, call: Call, answer: Answer, pageCount = 1): Promise<ReplyDetails> {
  if (call.request.narrow || pageCount > 1) return {};
  return {
    headers: shownHeaders(call, answer.reply.headers, answer.secrets),
    file: answer.attachment && (await linkToFile(step, call, answer)),
  };
}
