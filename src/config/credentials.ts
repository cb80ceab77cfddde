import { z } from "zod";
import { secret } from "./common.ts";

export const credential = z.discriminatedUnion("type", [z.strictObject({ type: z.literal("bearer"), token: secret })]);
export type Credential = z.output<typeof credential>;

export const signIn = z.strictObject({ allow: z.array(z.string()).default([]) });

export const signInLimits = {};
