// Only the Worker's bundle can import this file. It is imported by the first script, so other calls never load QuickJS.
import awaiting from "./guest/awaiting.js" with { type: "text" };
import caught from "./guest/caught.js" with { type: "text" };
import fields from "./guest/fields.js" with { type: "text" };
import host from "./guest/host.js" with { type: "text" };
import locale from "./guest/locale.js" with { type: "text" };
import prelude from "./guest/prelude.js" with { type: "text" };
import standIns from "./guest/stand-ins.js" with { type: "text" };
import values from "./guest/values.js" with { type: "text" };
import { Sandbox, type SandboxLimits } from "./sandbox.ts";

const guestModules = {
  "awaiting.js": awaiting,
  "caught.js": caught,
  "fields.js": fields,
  "host.js": host,
  "locale.js": locale,
  "prelude.js": prelude,
  "stand-ins.js": standIns,
  "values.js": values,
};

export async function createSandbox(limits: SandboxLimits): Promise<Sandbox> {
  // The build puts this file beside the bundle, where wrangler uploads it as a compiled module.
  const { default: wasm } = await import("./quickjs.wasm");
  return Sandbox.create({ wasm, guestModules }, limits);
}
