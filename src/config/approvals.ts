import { z } from "zod";

export const approvalSettings = {
  writes: z.enum(["approve", "allow", "deny"]).optional().describe("What happens to a write; approve by default."),
};
