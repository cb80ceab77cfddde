import type { Caller } from "../../auth/identity/caller.ts";
import { memberLine } from "../../config/members.ts";

/**
 * Names the caller as `signIn.allow` would: by verified address, or else by provider and subject. A display name is not
 * used, because people choose their own. Anything but visible ASCII is percent-encoded, as are `%` and the characters
 * that separate a header's values.
 */
export const callerHeaderValue = (caller: Caller): string =>
  memberLine(caller)
    .toWellFormed()
    .replace(/[^!-~]+|[%,;"\\]/g, encodeURIComponent);
