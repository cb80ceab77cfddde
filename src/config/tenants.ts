import { z } from "zod";

export const tenancy = z.strictObject({});

export const tenantSettings = {};
