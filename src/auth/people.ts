import type { Gateway } from "../state/gateway.ts";
import type { Caller, Person } from "./caller.ts";

/** A person as they stand now, read past every cache; undefined where they are unknown or no longer admitted. */
export async function loadPerson(_gateway: Gateway, _userId: string): Promise<Person | undefined> {
  return undefined;
}

/** The same for one of their connections; undefined where it was revoked or has expired. */
export async function loadCaller(
  _gateway: Gateway,
  _userId: string,
  _connectionId: string,
): Promise<Caller | undefined> {
  return undefined;
}

export interface KnownUser {
  userId: string;
  name: string;
}

/** Everyone who has an object, service identities included. */
export async function listUsers(_gateway: Gateway): Promise<KnownUser[]> {
  return [];
}
