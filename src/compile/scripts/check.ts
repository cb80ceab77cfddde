import { closest } from "../../base/nearest.ts";
import { UserError } from "../../base/user-error.ts";
import { type Route, routeKey } from "../../catalog/format.ts";
import { matchRoute } from "../../catalog/match.ts";
import type { Compilation } from "../compilation.ts";
import type { ParsedScript, WrittenCall } from "./parse.ts";

type Stage = Pick<Compilation, "services" | "warn">;

export function checkInputNames({ file, inputs }: ParsedScript, declared: string[], advice: string): void {
  const unknown = inputs.find(({ name }) => !declared.includes(name));
  if (!unknown) return;
  const [near] = closest(unknown.name, declared, 1);
  const guess = near ? ` Did you mean input.${near}?` : "";
  throw new UserError(`${file}:${unknown.line}: the script reads input.${unknown.name}.${guess} ${advice}`);
}

function problemOf({ services }: Stage, call: WrittenCall, allowed: Record<string, Route[]>): string | undefined {
  const names = Object.keys(allowed).filter((name) => call.service === undefined || name === call.service);
  if (names.length === 0)
    return `the script may not use the service ${call.service}, only ${Object.keys(allowed).join(", ")}.`;
  const path = call.pieces.join("1");
  const matches = names.flatMap((name) =>
    call.methods.flatMap((method) => {
      const table = services[name]?.table;
      const match = table && (matchRoute(table, method, path) ?? (method === "GET" && matchRoute(table, "HEAD", path)));
      return match ? [{ name, key: routeKey(match.route), effect: match.route.effect }] : [];
    }),
  );
  if (matches.some(({ name, key }) => allowed[name]?.some((route) => routeKey(route) === key))) return undefined;
  const [found] = matches;
  if (found) {
    const effects = found.effect === "write" ? ", and `write` among its `effects`" : "";
    return `the script may not call ${found.key} of ${found.name}. A saved script needs it among its \`operations\`${effects}.`;
  }
  const written = `${call.methods[0]} ${call.pieces.join("{…}")}`;
  const [near] = closest(written, names.flatMap((name) => allowed[name] ?? []).map(routeKey), 1);
  return `${written} is no operation.${near ? ` The nearest is ${near}.` : ""}`;
}

/** Checks each path that is written out against the operations, by service, that the script may call. */
export function checkPaths(stage: Stage, { file, calls }: ParsedScript, allowed: Record<string, Route[]>): void {
  for (const call of calls.filter(({ pieces }) => pieces[0] !== "")) {
    const problem = problemOf(stage, call, allowed);
    if (!problem) continue;
    const message = `${file}:${call.line}: ${problem}`;
    // A value that is put into a path may make it another operation's, so such a path proves nothing.
    if (call.pieces.length > 1) stage.warn(message);
    else throw new UserError(message);
  }
}
