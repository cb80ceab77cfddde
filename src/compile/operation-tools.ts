import type { OperationToolIndex } from "../catalog/operation-tool.ts";
import type { Compilation } from "./compilation.ts";

export function compileOperationTools(_compilation: Compilation): OperationToolIndex {
  return {};
}
