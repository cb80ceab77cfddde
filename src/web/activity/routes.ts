import { Hono } from "hono";
import type { PageEnv } from "../context.ts";

export const activityPages = new Hono<PageEnv>();
