// Chooses the read that best shows whether a credential works.
import type { Route } from "./format.ts";

const OWN_ACCOUNT = /\/(me|user|whoami|myself|self|account|profile)\/?$/i;
const ADMINISTRATIVE = /(^|[^a-z])(admin\w*|internal|sudo|system|manage\w*|audit\w*)($|[^a-z])/i;
const USUALLY_PUBLIC = /^\/$|\/(health\w*|ping|status|version|meta|nodeinfo|openapi\S*|swagger\S*)\/?$/i;

/** Such operations often answer without a credential, so their success says nothing about one. */
export const isUsuallyPublic = ({ path }: Route): boolean => USUALLY_PUBLIC.test(path);

/** Lower is better: the best read needs a credential, and no special rights. */
export function trialRank(route: Route): number {
  const { path, tags, deprecated } = route;
  if (isUsuallyPublic(route)) return 4;
  if (ADMINISTRATIVE.test([path, ...tags].join(" "))) return 3;
  if (deprecated) return 2;
  return OWN_ACCOUNT.test(path) ? 0 : 1;
}
