import { Hono } from "hono";
import type { PageEnv } from "../context.ts";

export const filePages = new Hono<PageEnv>();
