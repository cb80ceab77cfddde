// A script's writes are sent only after it has ended. One that reads again what it has written sees the old data, and may
// then add the same record twice, or undo its own change.
import { canonicalJson } from "../base/json.ts";
import type { CallRequest, Tenant } from "../policy/call.ts";

const placeOf = ({ service, path }: CallRequest, tenant: Tenant | undefined) => `${service} ${tenant?.id} ${path}/`;

export class StaleReads {
  readonly #writes: { place: string; isPost: boolean }[] = [];
  /** For each distinct read, how many writes there were when it was first made. */
  readonly #writesBefore = new Map<string, number>();

  noteWrite(request: CallRequest, tenant: Tenant | undefined): void {
    this.#writes.push({ place: placeOf(request, tenant), isPost: request.method === "POST" });
  }

  /** Whether this reads a record that the script has written, or repeats a read after a write at or under its path. */
  noteRead(request: CallRequest, tenant: Tenant | undefined): boolean {
    if (request.method !== "GET") return false;
    const place = placeOf(request, tenant);
    const key = `${place} ${canonicalJson(request.query ?? {})}`;
    const before = this.#writesBefore.get(key) ?? this.#writes.length;
    this.#writesBefore.set(key, before);
    return this.#writes.some((write, index) =>
      index >= before ? write.place.startsWith(place) : write.place === place && !write.isPost,
    );
  }
}
