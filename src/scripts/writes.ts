import type { Step } from "../audit/invocation.ts";
import { Failure } from "../base/failure.ts";
import { toolName } from "../catalog/format.ts";
import type { AdmittedCall } from "../policy/call.ts";
import { genericToolFor } from "../policy/roles.ts";
import type { TaskReply } from "./task.ts";

/** What becomes of a script's write once it has passed the gate. A script never sends one. */
export function handleWrite({ server }: Step, { route }: AdmittedCall): TaskReply {
  const tool = toolName(server, genericToolFor(route.method));
  throw new Failure("forbidden", `Nothing was sent: a script cannot write. Make this call with ${tool}.`);
}
