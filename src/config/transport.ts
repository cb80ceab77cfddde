import { z } from "zod";

export const transportSettings = {
  pace: z.literal(false).optional(),
  cache: z.literal(false).optional(),
};

export const transportLimits = {};
