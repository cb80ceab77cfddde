import type { DecodedReply, Reply } from "./decode/classify.ts";

/** An upstream's successful answer to one request. */
export interface Answer extends DecodedReply {
  reply: Reply;
  /** The credential's secrets. Remove them from any header of `reply` before using it. */
  secrets: string[];
  /** Set where the reply came from the response cache. */
  cached?: true;
}
