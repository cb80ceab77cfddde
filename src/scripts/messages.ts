import { z } from "zod";
import { Failure } from "../base/failure.ts";
import { parseJson } from "../base/json.ts";
import { DOUBT_KINDS } from "./doubts.ts";

const line = z.int().optional();

const message = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("call"),
    id: z.int(),
    name: z.enum(["request", "openList", "nextPage", "tenants", "csv"]),
    line,
  }),
  z.object({ type: z.literal("log") }),
  z.object({ type: z.literal("miss"), group: z.int(), name: z.string().max(100), line }),
  z.object({ type: z.literal("doubt"), kind: z.enum(DOUBT_KINDS), name: z.string().max(50), line }),
  z.object({ type: z.literal("return") }),
  z.object({ type: z.literal("throw"), failedCall: z.int().optional(), text: z.string().optional(), line }),
]);

const envelope = z.object({ message, value: z.unknown().optional(), encodingError: z.string().optional() });

/** What sandbox/guest/host.js sends. `value` still holds its tags. */
export type GuestMessage = z.output<typeof message> & { value?: unknown; encodingError?: string };
export type GuestCall = Extract<GuestMessage, { type: "call" }>;

export function parseMessage(text: string): GuestMessage {
  try {
    const { message, ...rest } = envelope.parse(parseJson(text));
    return { ...message, ...rest };
  } catch (error) {
    if (error instanceof RangeError) throw new Failure("too_large", "The script nests its data too deeply.");
    throw new Failure("script_error", "The script changed a built-in that the gateway needs, such as a `toJSON`.");
  }
}

/** The script's value in a message, unless it could not be written as JSON. */
export function valueIn({ value, encodingError }: GuestMessage, subject: string): unknown {
  if (encodingError === undefined) return value;
  throw new Failure("script_error", `The script is wrong: ${subject} is not JSON (${encodingError.slice(0, 200)}).`);
}
