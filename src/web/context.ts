import type { Context } from "hono";
import type { Person } from "../auth/identity/caller.ts";
import type { Gateway } from "../state/gateway.ts";
import type { Language } from "./language.ts";

/** What a form did, shown once at the top of the page that it leads to. */
export interface Notice {
  tone: "good" | "warn" | "bad";
  text: string;
  /** Something to copy, such as a new token. */
  copy?: string;
  /** Who may see it. By default that is the person who sent the form. */
  userId?: string;
}

export interface PageEnv {
  Bindings: { gateway: Gateway };
  Variables: {
    language: Language;
    /** Set by `identifyViewer` where the browser is signed in; certain after `requireViewer`. */
    viewer?: Person;
    notice?: Notice;
    csrf?: string;
    form?: URLSearchParams;
  };
}

export type PageContext = Context<PageEnv>;
