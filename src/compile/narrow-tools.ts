import type { NarrowTool } from "../catalog/narrow-tool.ts";
import type { Compilation } from "./compilation.ts";

export function compileNarrowTools(_compilation: Compilation): Record<string, NarrowTool> {
  return {};
}
