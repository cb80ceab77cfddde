import { Failure } from "../../base/failure.ts";
import { decodeEscapes } from "../../catalog/match.ts";

const MAX_PATH_LENGTH = 4000;
const MAX_DECODINGS = 4;

function refuse(problem: string): never {
  const issues = [{ path: "path", code: "path", expected: "a path relative to the service's base URL" }];
  throw new Failure("schema_validation", `Nothing was sent: the path ${problem}.`, { issues });
}

/** Decodes repeatedly, because a proxy in front of the upstream may decode the path once more. */
function hasTraversal(path: string): boolean {
  let text = path;
  for (let round = 0; round < MAX_DECODINGS; round++) {
    const decoded = decodeEscapes(text);
    if (/\\|\0|(^|\/)\.\.?([/;]|$)/.test(decoded)) return true;
    if (decoded === text) return false;
    text = decoded;
  }
  return true;
}

export function refuseTraversal(path: string): void {
  if (hasTraversal(path)) refuse("holds a dot segment, a backslash or a null character, even if escaped. Remove it");
}

/** Checks a path and escapes what a URL cannot hold. Escapes that are already there stay unchanged. */
export function wirePath(given: string): string {
  if (given.length > MAX_PATH_LENGTH) refuse(`is over ${MAX_PATH_LENGTH} characters. Shorten it`);
  if (/^([a-z][a-z\d+.-]*:)?\/\//i.test(given)) refuse("names a host. Give only the part after the service's base URL");
  if (/[?#]/.test(given)) refuse("holds ? or #. Put parameters in `query`, and write these in a value as %3F and %23");
  if (/%(?![\da-f]{2})/i.test(given)) refuse("holds a bare %. Write it as %25");
  if (/\{[\w.-]+\}/.test(given)) refuse("still holds a {placeholder}. Put the value in its place");
  if (!given.isWellFormed()) refuse("holds a broken character. Write it again");
  refuseTraversal(given);
  const path = given.replace(/[^\w\-.~!$&'()*+,;=:@/%]+/g, encodeURIComponent);
  return path.startsWith("/") ? path : `/${path}`;
}
