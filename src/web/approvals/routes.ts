import { Hono } from "hono";
import type { PageEnv } from "../context.ts";

export const approvalPages = new Hono<PageEnv>();
