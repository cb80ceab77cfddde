// Finds the markers that a script's stand-ins have become. sandbox/guest/stand-ins.js writes them.
import { mapTexts, standInText } from "../approvals/stand-ins.ts";
import { Failure } from "../base/failure.ts";
import type { CallRequest, StandIn } from "../policy/call.ts";

/** `scriptId` is random, so no text from an upstream can pass for a marker. */
export const standInPrefix = (scriptId: string, step: number): string => `${scriptId}-${step}`;

const markersOf = (scriptId: string) => new RegExp(`~${scriptId}-(\\d{1,3})-([\\da-f_]*)~`, "g");

const fromHex = (hex: string) => hex.replace(/.{4}/g, (unit) => String.fromCharCode(Number.parseInt(unit, 16)));

const parseMarker = (step: string, keys: string): StandIn => ({
  step: Number(step),
  keys: keys === "" ? [] : keys.split("_").map(fromHex),
});

export const misusedStandIn = (how: string) =>
  new Failure(
    "script_error",
    `The script is wrong: a field of a write's reply is used ${how}. It does not exist yet, so it can only be a whole value in a later write's body or query, or stand in its path.`,
  );

/** Refuses a value that holds a marker or a part of one, in any letter case. */
export function refuseStandIns(value: unknown, scriptId: string, how: string): void {
  if (JSON.stringify(value)?.toLowerCase().includes(scriptId)) throw misusedStandIn(how);
}

/** Replaces each text that is one whole marker. */
function replaceWhole(value: unknown, scriptId: string, replacement: (step: string, keys: string) => string): unknown {
  const whole = new RegExp(`^${markersOf(scriptId).source}$`);
  return mapTexts(value, (text) => text.replace(whole, (_, step: string, keys: string) => replacement(step, keys)));
}

/** The request with its stand-ins listed. Its markers lose the script's id, so that equal scripts make equal plans. */
export function withStandIns(request: CallRequest, scriptId: string): CallRequest {
  if (!JSON.stringify(request).toLowerCase().includes(scriptId)) return request;
  const standIns: Record<string, StandIn> = {};
  function note(step: string, keys: string): string {
    const marker = `~step-${step}-${keys}~`;
    standIns[marker] = parseMarker(step, keys);
    return marker;
  }
  const marked = {
    ...request,
    path: request.path.replace(markersOf(scriptId), (_, step: string, keys: string) => note(step, keys)),
    query: replaceWhole(request.query, scriptId, note),
    body: replaceWhole(request.body, scriptId, note),
  };
  refuseStandIns(marked, scriptId, "inside other text, in arithmetic or in a header");
  return { ...marked, standIns };
}

/** A return value, with each stand-in as words such as `<id of step 2>`. */
export function describeStandIns(value: unknown, scriptId: string): unknown {
  if (!JSON.stringify(value)?.toLowerCase().includes(scriptId)) return value;
  const described = replaceWhole(value, scriptId, (step, keys) => `<${standInText(parseMarker(step, keys))}>`);
  refuseStandIns(described, scriptId, "inside other text or in arithmetic");
  return described;
}
