import { DurableObject } from "cloudflare:workers";
import { logError } from "../../base/log.ts";
import { matchesMember } from "../../config/members.ts";
import { eraseUser, type UserObjects } from "../erase.ts";
import type { Secrets } from "../secrets.ts";
import { AccessRequestStore } from "../stores/access-requests.ts";
import type { Admission, Profile } from "../stores/account.ts";
import { AdmissionStore } from "../stores/admissions.ts";
import { OAuthRecordStore } from "../stores/oauth-records.ts";
import { EVERY_SERVICE, PauseStore } from "../stores/pauses.ts";
import { PendingStore } from "../stores/pending.ts";
import { type DirectoryEntry, PeopleStore } from "../stores/people.ts";
import { sweepAll } from "../stores/store.ts";
import { ThrottleStore } from "../stores/throttle.ts";
import { Submissions } from "./submissions.ts";

/**
 * Updating a user takes up to two calls, and the free plan allows 50 in one invocation. Erasing one takes three, and
 * those that fail for it stay queued for the next batch.
 */
export const PEOPLE_PER_BATCH = 20;
const RETRY_MS = 5000;

export interface ListedPerson extends DirectoryEntry {
  profile: Profile;
  admission: Admission;
}

export interface PeopleQuery {
  /** Part of a name, an address or `provider:subject`, or a whole id. */
  text?: string;
  /** Only holders of this role, whose `members` in the configuration are these. */
  role?: { name: string; members: string[] };
  suspended?: boolean;
  offset?: number;
}

/**
 * State that all users share: who exists and is admitted, pauses, drafts that wait for an approver, registered OAuth
 * clients, and attempts to sign in.
 *
 * Sign-ins, pages and writes ask it directly. Reads must not, so each user's own object holds a copy of their
 * admission. A change updates the first batch of copies before it returns, and the alarm updates the rest.
 */
export class Directory extends DurableObject<Secrets & UserObjects> {
  readonly #stores = {
    people: new PeopleStore(this.ctx, this.env),
    pending: new PendingStore(this.ctx, this.env),
    throttle: new ThrottleStore(this.ctx, this.env),
    admissions: new AdmissionStore(this.ctx, this.env),
    pauses: new PauseStore(this.ctx, this.env),
    accessRequests: new AccessRequestStore(this.ctx, this.env),
    oauthRecords: new OAuthRecordStore(this.ctx, this.env),
  };

  readonly #submissions = new Submissions();

  get submissions(): Submissions {
    return this.#submissions;
  }

  get people(): PeopleStore {
    return this.#stores.people;
  }

  get pending(): PendingStore {
    return this.#stores.pending;
  }

  get throttle(): ThrottleStore {
    return this.#stores.throttle;
  }

  get admissions(): AdmissionStore {
    return this.#stores.admissions;
  }

  get pauses(): PauseStore {
    return this.#stores.pauses;
  }

  get accessRequests(): AccessRequestStore {
    return this.#stores.accessRequests;
  }

  get oauthRecords(): OAuthRecordStore {
    return this.#stores.oauthRecords;
  }

  async enrol(userId: string, profile: Profile, signedInAt?: number): Promise<Admission> {
    if (this.people.queuedWork(userId) === "erase") await this.#updateUser(userId);
    this.people.save(userId, profile, signedInAt);
    return this.admissions.of(profile);
  }

  /** All that a write must know just before it is sent, in one call. */
  async checkWrite(userId: string, profile: Profile, service: string) {
    if (this.people.queuedWork(userId)) await this.#updateUser(userId);
    const paused = this.pauses.list().some((pause) => pause.service === service || pause.service === EVERY_SERVICE);
    return { paused, admission: this.admissions.of(profile), deleted: !this.people.get(userId) };
  }

  // Each of the following changes returns the ids of the users whom it may affect.

  addLine(line: string, roles: string[]): Promise<string[]> {
    const before = this.admissions.all().lines.find((each) => each.line === line)?.roles ?? [];
    this.admissions.setLine(line, [...new Set([...before, ...roles])]);
    this.accessRequests.remove(line);
    return this.#propagateChange([line]);
  }

  /** With `roles`, the line stays and loses only those. */
  removeLine(line: string, roles?: string[]): Promise<string[]> {
    const before = this.admissions.all().lines.find((each) => each.line === line)?.roles;
    this.admissions.setLine(line, roles && before?.filter((role) => !roles.includes(role)));
    return this.#propagateChange([line]);
  }

  suspend(lines: string[]): Promise<string[]> {
    this.admissions.suspend(lines);
    for (const line of lines) this.accessRequests.remove(line);
    return this.#propagateChange(lines);
  }

  restore(lines: string[]): Promise<string[]> {
    return this.#propagateChange(this.admissions.restore(lines));
  }

  async eraseServiceIdentities(): Promise<string[]> {
    const erased = this.people.markServicesForErasure();
    await this.#updateBatch();
    return erased;
  }

  /** One page of people, and how many match in all. */
  async findPeople({ text = "", role, suspended, offset = 0 }: PeopleQuery) {
    const wanted = text.toLowerCase();
    const hasText = ({ userId, name, profile }: DirectoryEntry) =>
      userId === wanted || `${name}\n${profile?.provider}:${profile?.subject}`.toLowerCase().includes(wanted);
    const holdsRole = (profile: Profile) =>
      !role ||
      role.members.some((line) => matchesMember(line, profile)) ||
      this.admissions.of(profile).lines.some(({ roles }) => roles.includes(role.name));
    const passes = ({ profile }: DirectoryEntry) =>
      profile ? holdsRole(profile) && (!suspended || this.admissions.of(profile).suspended) : !role && !suspended;
    // No line is given, so this queues only the entries whose profile is not known yet.
    if (this.people.markOutdated([], this.admissions.revision()).length > 0) await this.#setAlarmBy(Date.now());
    const matches = this.people.current().filter((entry) => hasText(entry) && passes(entry));
    return {
      people: await this.#withProfiles(matches.slice(offset, offset + PEOPLE_PER_BATCH)),
      total: matches.length,
    };
  }

  /** The people who have this id, or who match this line of `signIn.allow`. */
  peopleNamed(userId: string, line?: string): Promise<ListedPerson[]> {
    const isNamed = ({ profile, name }: DirectoryEntry) =>
      line !== undefined && (profile ? matchesMember(line, profile) : name.toLowerCase() === line);
    const named = this.people.current().filter((entry) => entry.userId === userId || isNamed(entry));
    return this.#withProfiles(named.slice(0, PEOPLE_PER_BATCH));
  }

  async #withProfiles(entries: DirectoryEntry[]): Promise<ListedPerson[]> {
    await Promise.all(entries.filter(({ profile }) => !profile).map(({ userId }) => this.#updateUser(userId)));
    return entries.flatMap(({ userId }) => {
      const entry = this.people.get(userId);
      return entry?.profile ? [{ ...entry, profile: entry.profile, admission: this.admissions.of(entry.profile) }] : [];
    });
  }

  async #propagateChange(lines: string[]): Promise<string[]> {
    const affected = this.people.markOutdated(lines, this.admissions.revision());
    await this.#updateBatch();
    return affected;
  }

  async #updateUser(userId: string): Promise<void> {
    const user = this.env.USERS.getByName(userId);
    const erase = this.people.queuedWork(userId) === "erase";
    if (erase) {
      await eraseUser(this.env, userId);
      this.people.forget(userId);
    } else if (!this.people.get(userId)?.profile) {
      const account = await user.loadAccount();
      // A sign-in during that call has stored a newer profile.
      const stillUnknown = this.people.get(userId)?.profile === undefined;
      if (stillUnknown && account) this.people.save(userId, account.profile);
      else if (stillUnknown) this.people.forget(userId);
    }
    const revision = this.admissions.revision();
    const profile = this.people.get(userId)?.profile;
    if (profile) await user.account.saveAdmission(this.admissions.of(profile));
    this.people.markUpdated(userId, revision, erase);
  }

  async #updateBatch(): Promise<void> {
    const batch = this.people.nextOutdated(PEOPLE_PER_BATCH);
    if (batch.length === 0) return;
    // The alarm is set first, so that a crash leaves nobody with an old copy.
    await this.#setAlarmBy(Date.now() + RETRY_MS);
    const results = await Promise.allSettled(batch.map((userId) => this.#updateUser(userId)));
    for (const result of results) if (result.status === "rejected") logError(result.reason);
    const madeProgress = results.some(({ status }) => status === "fulfilled");
    if (madeProgress && this.people.nextOutdated(1).length > 0) await this.#setAlarmBy(Date.now());
  }

  async #setAlarmBy(time: number): Promise<void> {
    const scheduled = await this.ctx.storage.getAlarm();
    if (scheduled === null || time < scheduled) await this.ctx.storage.setAlarm(time);
  }

  override async alarm(): Promise<void> {
    await sweepAll(this.ctx.storage, Object.values(this.#stores));
    await this.#updateBatch();
  }
}
