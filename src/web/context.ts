import type { Context } from "hono";
import type { Person } from "../auth/identity/caller.ts";
import type { Gateway } from "../state/gateway.ts";
import type { Language } from "./language.ts";

export interface PageEnv {
  Bindings: { gateway: Gateway };
  Variables: {
    language: Language;
    /** Set by `identifyViewer` where the browser is signed in; certain after `requireViewer`. */
    viewer?: Person;
    csrf?: string;
    form?: URLSearchParams;
  };
}

export type PageContext = Context<PageEnv>;
