import type { NarrowToolConfig } from "../config/narrow-tools.ts";
import type { Route } from "./format.ts";
import type { Schema } from "./operation.ts";

export interface NarrowTool extends Omit<NarrowToolConfig, "arguments" | "operation"> {
  route: Route;
  input: Schema;
  /** `input`, simplified for the tool list. */
  inputSchema: Schema;
  /** A write that has no other argument to name its tenant. */
  takesTenant: boolean;
}
