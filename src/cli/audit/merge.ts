import { type AuditRecord, newestFirst } from "../../base/audit-record.ts";

const PARALLEL_REQUESTS = 8;

interface Head {
  record: AuditRecord;
  rest: AsyncIterator<AuditRecord>;
}

/** One stream, newest first, from several that are. It holds a page of each, however long they are. */
export async function* mergeNewestFirst(streams: AsyncIterator<AuditRecord>[]): AsyncGenerator<AuditRecord> {
  const heads: Head[] = [];
  async function advance(rest: AsyncIterator<AuditRecord>) {
    const { done, value: record } = await rest.next();
    if (!done)
      heads.splice(heads.findLastIndex((head) => newestFirst(head.record, record) <= 0) + 1, 0, { record, rest });
  }
  for (let start = 0; start < streams.length; start += PARALLEL_REQUESTS)
    await Promise.all(streams.slice(start, start + PARALLEL_REQUESTS).map(advance));
  for (let head = heads.shift(); head; head = heads.shift()) {
    yield head.record;
    await advance(head.rest);
  }
}
