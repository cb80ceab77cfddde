// Each page that `api.get` gives of a longer list is an unfinished read, until the script has read that list to its end.
import { Failure } from "../base/failure.ts";
import { canonicalJson, isRecord } from "../base/json.ts";
import type { FollowedList } from "../call/paging/follow.ts";
import type { ListState } from "../call/paging/list.ts";
import { CURSOR, foldName, OFFSET, PAGE, START } from "../catalog/paging-names.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { type ApiCall, FatalFailure, type TaskReply } from "./task.ts";

// Every read of a path carries the states of that path's open lists, so only the latest few lists are tracked.
const MAX_LISTS_PER_PATH = 4;
const CONFIRMING_REQUESTS = 12;

export interface HandPagedList {
  firstCall: ApiCall;
  /** The ids of the calls that read its pages. */
  callIds: number[];
  followed: FollowedList;
}

const pathOf = ({ request, tenant }: ApiCall) => JSON.stringify([request.service, request.path, tenant]);

const isPosition = (name: string) => [OFFSET, PAGE, START, CURSOR].some((pattern) => pattern.test(foldName(name)));

export class HandPagedLists {
  readonly #byPath = new Map<string, HandPagedList[]>();
  /** The end of the latest read, by all of its request but the position. */
  readonly #latest = new Map<string, Promise<unknown>>();
  readonly #send: Dispatcher["send"];

  constructor(send: Dispatcher["send"]) {
    this.#send = send;
  }

  /** A page is judged against the one before it, so pages that are asked for side by side go one after another. */
  inTurn<T>(call: ApiCall, read: () => Promise<T>): Promise<T> {
    const { method, query } = call.request;
    if (method !== "GET") return read();
    const parameters = Object.entries(isRecord(query) ? query : {});
    const filters = parameters.filter(([name]) => !isPosition(name));
    const key = canonicalJson([pathOf(call), Object.fromEntries(filters)]);
    const before = filters.length < parameters.length ? this.#latest.get(key) : undefined;
    const reading = before ? before.then(read) : read();
    // The promise that is kept must not hold the reply.
    const ignore = () => {};
    this.#latest.set(key, reading.then(ignore, ignore));
    return reading;
  }

  /** The lists that this call may continue. */
  candidates(call: ApiCall): HandPagedList[] {
    return this.#byPath.get(pathOf(call)) ?? [];
  }

  /** Takes in a reply, and returns the ids of the calls whose list it has proved to be whole. */
  async note(id: number, call: ApiCall, candidates: HandPagedList[], reply: TaskReply): Promise<number[]> {
    if (!reply.followed) return [];
    const { list: followed, continues = -1 } = reply.followed;
    const before = candidates[continues];
    const list = { firstCall: before?.firstCall ?? call, callIds: [...(before?.callIds ?? []), id], followed };
    const { end, secondReading } = followed.state;
    const goesOn = !end && !secondReading && reply.incomplete !== undefined;
    const others = this.candidates(call).filter((each) => each !== before);
    this.#byPath.set(pathOf(call), [...others, ...(goesOn ? [list] : [])].slice(-MAX_LISTS_PER_PATH));
    return !goesOn && (await this.#isWhole(list)) ? list.callIds : [];
  }

  /** Makes the requests that `api.all` would still make for its proof. They must bring no further row. */
  async #isWhole({ firstCall, followed }: HandPagedList): Promise<boolean> {
    if (followed.state.end) return followed.state.end.proof !== undefined;
    try {
      let state: ListState | undefined = followed.state;
      let throttled: TaskReply["throttled"];
      while (state) {
        const task = { kind: "page", ...firstCall, state, maxRequests: CONFIRMING_REQUESTS } as const;
        const reply = await this.#send(task, throttled);
        if (reply.value.json !== "[]") return false;
        ({ listState: state, throttled } = reply);
      }
      return true;
    } catch (error) {
      if (error instanceof Failure && !(error instanceof FatalFailure)) return false;
      throw error;
    }
  }
}
