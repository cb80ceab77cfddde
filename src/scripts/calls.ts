// The host's side of `api` and `csv`: it turns each call of the script into a task, and notes what came of it.

import type { RequestContext } from "../audit/invocation.ts";
import type { UsedTenant } from "../call/files/links.ts";
import { parseList, parseRequest, parseService, scriptError } from "./arguments.ts";
import { storeCsv } from "./csv.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { Layout } from "./fields.ts";
import type { Findings } from "./findings.ts";
import { LIMITS } from "./limits.ts";
import { type GuestCall, valueIn } from "./messages.ts";
import { HandPagedLists } from "./paging-by-hand.ts";
import { PlanBuilder } from "./plan.ts";
import { StaleReads } from "./stale-reads.ts";
import { refuseStandIns, standInPrefix } from "./stand-ins.ts";
import { type ApiCall, FatalFailure, type Task, type TaskReply } from "./task.ts";
import { fromGuest, type GuestValue, toGuest } from "./values.ts";

/** What the guest's `callHost` resolves with. */
export interface CallAnswer {
  value: GuestValue;
  layout?: Layout;
  /** The id with which to ask for this list's next page. */
  list?: number;
  done?: boolean;
  /** Set for a write. The guest makes the stand-in for its reply from this. */
  standInPrefix?: string;
}

export interface PreparedCall {
  /** How a warning names this call. */
  description: string;
  mayWrite?: boolean;
  perform(): Promise<CallAnswer>;
}

/** Where a script's calls go. */
export interface CallTarget {
  context: RequestContext;
  marker: string;
  send: Dispatcher["send"];
}

interface OpenList {
  call: ApiCall;
  description: string;
  line?: number;
  /** What the latest pages said of the rest. Absent before the first. */
  latest?: Pick<TaskReply, "listState" | "throttled">;
}

// A list starts small, because a script may be looking for one row only.
const FIRST_PAGE_REQUESTS = 1;
const LATER_PAGE_REQUESTS = 12;

function describe({ request, tenant }: ApiCall, line: number | undefined): string {
  const forTenant = tenant === undefined ? "" : ` for tenant ${tenant.slice(0, 50)}`;
  return `${request.method} ${request.path.slice(0, 100)}${forTenant}${line ? ` on line ${line}` : ""}`;
}

export class Calls {
  readonly #target: CallTarget;
  readonly #findings: Findings;
  readonly #lists = new Map<number, OpenList>();
  readonly #handPaged: HandPagedLists;
  readonly #staleReads = new StaleReads();
  readonly plan = new PlanBuilder();
  readonly #usedTenants = new Map<string, UsedTenant>();
  #files = 0;

  constructor(target: CallTarget, findings: Findings) {
    this.#target = target;
    this.#findings = findings;
    this.#handPaged = new HandPagedLists(target.send);
  }

  /** Throws `script_error` where the arguments are wrong. */
  prepare(message: GuestCall): PreparedCall {
    const { id, name, line } = message;
    const { marker } = this.#target;
    const args = valueIn(message, name === "csv" ? "the CSV" : "the request");
    if (!Array.isArray(args)) throw scriptError("it changed how arrays are written as JSON.");
    switch (name) {
      case "request": {
        const call = parseRequest(args, marker);
        const description = describe(call, line);
        return {
          description,
          mayWrite: call.request.method !== "GET",
          perform: () => this.#handPaged.inTurn(call, () => this.#request(message, call, description)),
        };
      }
      case "openList": {
        const call = parseList(args, marker);
        const description = describe(call, line);
        this.#lists.set(id, { call, description, line });
        this.#findings.unfinished.set(id, `${description} was not read to its end, so the result may lack rows.`);
        return this.#preparePage(id);
      }
      case "nextPage":
        return this.#preparePage(Number(args[0]));
      case "tenants": {
        const task: Task = { kind: "tenants", service: parseService(args, marker) };
        return { description: "api.tenants", perform: async () => this.#answer(await this.#target.send(task)) };
      }
      case "csv":
        return { description: "csv", perform: () => this.#csv(args) };
    }
  }

  #answer(reply: TaskReply): CallAnswer {
    this.#findings.noteReply(reply);
    if (reply.usedTenant) this.#usedTenants.set(JSON.stringify(reply.usedTenant), reply.usedTenant);
    return { value: reply.value, layout: reply.fields && this.#findings.fields.watch(reply.label, reply.fields) };
  }

  /** Looks for signs that a request, which has passed the gate, is not what the script meant. */
  #review({ request }: ApiCall, line: number | undefined, { write, tenant }: TaskReply): void {
    const findings = this.#findings;
    const subject = line ? `The request on line ${line}` : "A request";
    const { path, query, headers, body } = request;
    findings.noteDoubt(findings.texts.warningFor([path, query, headers, body], subject, write ? "write" : "text"));
    if (write) this.#staleReads.noteWrite(request, tenant);
    else if (this.#staleReads.noteRead(request, tenant))
      findings.noteDoubt(`${subject} reads what the script has written, and gets the old data: no write is sent yet.`);
  }

  async #request({ id, line }: GuestCall, call: ApiCall, description: string): Promise<CallAnswer> {
    const candidates = this.#handPaged.candidates(call);
    const sending = this.#target.send({ kind: "request", ...call, open: candidates.map(({ followed }) => followed) });
    const reply = await (call.request.method === "GET" ? sending : this.plan.inOrder(sending));
    this.#review(call, line, reply);
    if (reply.write) {
      const { number, warnings } = this.plan.add(reply.write, Object.values(call.request.standIns ?? {}));
      const answer = this.#answer({ ...reply, warnings: [...reply.warnings, ...warnings] });
      return { ...answer, standInPrefix: standInPrefix(this.#target.marker, number) };
    }
    if (reply.incomplete) this.#findings.unfinished.set(id, `${description}: ${reply.incomplete}`);
    for (const whole of await this.#handPaged.note(id, call, candidates, reply))
      this.#findings.unfinished.delete(whole);
    return this.#answer(reply);
  }

  #preparePage(listId: number): PreparedCall {
    const list = this.#lists.get(listId);
    if (!list) throw scriptError("it asked for a page of a list that is not open.");
    return { description: list.description, perform: () => this.#page(listId, list) };
  }

  async #page(listId: number, list: OpenList): Promise<CallAnswer> {
    const { call, latest } = list;
    // Only this extra call shows that the script took the rows of the last page.
    if (latest && !latest.listState) {
      this.#lists.delete(listId);
      this.#findings.unfinished.delete(listId);
      return { value: toGuest(null, this.#target.marker), done: true };
    }
    // A list's second page is fetched alone, so it comes on top of those that go side by side.
    const isSecondPage = latest?.listState?.pages.length === 1;
    const maxRequests = latest ? LATER_PAGE_REQUESTS + Number(isSecondPage) : FIRST_PAGE_REQUESTS;
    const task: Task = { kind: "page", ...call, state: latest?.listState, maxRequests };
    const reply = await this.#target.send(task, latest?.throttled);
    if (!latest) this.#review(call, list.line, reply);
    list.latest = { listState: reply.listState, throttled: reply.throttled };
    return { ...this.#answer(reply), list: listId };
  }

  async #csv([name, rows]: unknown[]): Promise<CallAnswer> {
    const { context, marker } = this.#target;
    if (++this.#files > LIMITS.files) throw new FatalFailure("too_large", `A script may make ${LIMITS.files} files.`);
    const findings = this.#findings;
    const onRounded = () => findings.noteRounded("A CSV file");
    const decoded = fromGuest(rows, { marker, subject: "the CSV", undefinedValues: "omit", onRounded });
    findings.noteDoubt(findings.texts.warningFor([name, decoded], "A CSV file", "text"));
    refuseStandIns([name, decoded], marker, "in a CSV file");
    const { url } = await storeCsv(context, name, decoded, [...this.#usedTenants.values()]);
    return { value: toGuest({ url }, marker) };
  }
}
