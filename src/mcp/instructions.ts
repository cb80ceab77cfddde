import type { Session } from "../call/context.ts";

export function instructionsFor({ server }: Session): string {
  return server.instructions ?? "";
}
