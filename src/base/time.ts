export const iso = (time?: number): string | undefined =>
  time === undefined ? undefined : new Date(time).toISOString();
