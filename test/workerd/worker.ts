import { DurableObject } from "cloudflare:workers";

/** Lends its storage to the tests. The real Worker is not used, because loading its modules takes ten seconds. */
export class EmptyObject extends DurableObject {}
