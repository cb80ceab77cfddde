import type { CompiledService } from "../compilation.ts";

export function signaturesOf({ operations }: CompiledService): string[] {
  return operations.map(({ operation }) => operation.parameters.map(({ name }) => name).join(", "));
}
