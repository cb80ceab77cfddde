// What the `Link` and `Content-Range` headers say about further pages.
import { foldName, OFFSET, PAGE } from "../../catalog/paging-names.ts";
import type { Answer } from "../../upstream/answer.ts";
import type { ReplyHeaders } from "../../upstream/decode/reply-headers.ts";

function linkTarget(headers: ReplyHeaders, relation: string): string | undefined {
  const header = headers.get("link");
  if (header === null) return undefined;
  const pattern = new RegExp(`;\\s*rel\\s*=\\s*["']?(?:[\\w-]+ )*(?:${relation})\\b(?!-)`, "i");
  const links = [...header.matchAll(/<([^<>]*)>([^<]*)/g)];
  // Some APIs always give a next link, and mark the one that leads to nothing.
  const leadsNowhere = (parameters: string) => relation === "next" && parameters.includes('results="false"');
  return links.find(([, , parameters = ""]) => pattern.test(parameters) && !leadsNowhere(parameters))?.[1];
}

export const nextLink = (headers: ReplyHeaders): string | undefined => linkTarget(headers, "next");

export const linksBack = (headers: ReplyHeaders): boolean => linkTarget(headers, "prev|previous|first") !== undefined;

export function rangeSaysMore({ reply }: Answer): boolean | undefined {
  const [, last, length] = /(\d+)\/(\d+)$/.exec(reply.headers.get("content-range") ?? "") ?? [];
  if (length !== undefined) return Number(last) + 1 < Number(length);
  return reply.status === 206 ? true : undefined;
}

/** The list's length, from a range that spans the page's rows. It holds whether the range counts from 0 or from 1. */
export function rangeTotal(headers: ReplyHeaders, rowCount: number): number | undefined {
  const [, first, last, length] = /^(?!bytes)\D*(\d+)-(\d+)\/(\d+)$/.exec(headers.get("content-range") ?? "") ?? [];
  return Number(last) - Number(first) + 1 === rowCount ? Number(length) : undefined;
}

/** Whether the range leaves the list's length open, as `0-99/*` does. */
export const hasOpenRange = (headers: ReplyHeaders): boolean => headers.get("content-range")?.endsWith("/*") ?? false;

/** Whether the link to the last page names a later page or offset than the request did. */
export function linksToLaterPage({ reply }: Answer): boolean {
  const target = linkTarget(reply.headers, "last");
  if (target === undefined) return false;
  const asked = new URL(reply.url).searchParams;
  return [...(URL.parse(target, reply.url)?.searchParams ?? [])].some(([name, value]) => {
    const first = PAGE.test(foldName(name)) ? 1 : OFFSET.test(foldName(name)) ? 0 : undefined;
    return first !== undefined && Number(value) > Number(asked.get(name) ?? first);
  });
}
