import type { Reading, Reply } from "./decode/classify.ts";

/** An upstream's successful answer to one request. */
export interface Answer extends Reading {
  reply: Reply;
  /** The credential's secrets. Remove them from any header of `reply` before using it. */
  secrets: string[];
}
