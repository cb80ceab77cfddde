import { z } from "zod";

export const narrowTool = z.strictObject({});
