const GRACE_MS = 1000;

/** A connection that closes on a client in mid-send shows it a broken pipe, and not our refusal. */
export async function discardBody({ body }: Request): Promise<void> {
  if (body && !body.locked)
    await Promise.race([body.pipeTo(new WritableStream()).catch(() => {}), scheduler.wait(GRACE_MS)]);
}
