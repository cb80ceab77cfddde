import { Command } from "commander";
import { UserError } from "../../base/user-error.ts";
import { admin, gatewayAt, listUsers, type RunningGateway, type Status } from "../admin.ts";
import { example, urlOption } from "../options.ts";

const STEPS = `1. Set MONBAN_SECRET_PREVIOUS to the present MONBAN_SECRET.
2. Set MONBAN_SECRET to a new value.
3. Run "npx --no monban rotate" until it succeeds.
4. Delete MONBAN_SECRET_PREVIOUS.`;

/** The id of the new secret, once the gateway has both that and the old one. */
async function newSecretId(gateway: RunningGateway): Promise<string> {
  const { rotating, secretId, secretChanged } = await admin<Status>(gateway, "GET", "/status");
  if (!rotating) throw new UserError(`The gateway has no MONBAN_SECRET_PREVIOUS. The steps are:\n${STEPS}`);
  if (!secretId)
    throw new UserError("The gateway runs an older monban, which cannot prove a rotation. Deploy this version first.");
  if (!secretChanged)
    throw new UserError(
      `The gateway's MONBAN_SECRET is still the same as MONBAN_SECRET_PREVIOUS. If you have just changed it, wait a minute and run this again. The steps are:\n${STEPS}`,
    );
  return secretId;
}

async function resealUsers(gateway: RunningGateway, query: string) {
  const total = { resealed: 0, unreadable: 0, scriptOutcomes: 0 };
  const done = new Set<string>();
  // The list is read again until it has nobody new, because people can sign in meanwhile.
  for (;;) {
    const remaining = (await listUsers(gateway)).filter(({ userId }) => !done.has(userId));
    if (remaining.length === 0) return { ...total, users: done.size };
    for (const { userId } of remaining) {
      const counts = await admin<typeof total>(gateway, "POST", `/users/${userId}/reseal${query}`);
      total.resealed += counts.resealed;
      total.unreadable += counts.unreadable;
      total.scriptOutcomes += counts.scriptOutcomes;
      done.add(userId);
    }
  }
}

export const command = new Command("rotate")
  .description("encrypt everything that is stored again under a new MONBAN_SECRET")
  .addOption(urlOption("the gateway's address").makeOptionMandatory())
  .addHelpText("after", `\n${STEPS}\n${example("monban rotate --url https://monban.example.com")}`)
  .action(async ({ url }: { url: string }) => {
    const gateway = gatewayAt(url);
    const query = `?secretId=${await newSecretId(gateway)}`;
    const { discarded } = await admin<{ discarded: number }>(gateway, "POST", `/credentials/reseal${query}`);
    const { users, resealed, unreadable, scriptOutcomes } = await resealUsers(gateway, query);
    if (unreadable > 0)
      throw new UserError(
        `${unreadable} links open under neither secret. Correct MONBAN_SECRET_PREVIOUS and run this again, or their users must link again.`,
      );
    console.log(`The objects of all ${users} users run with the new secret.
${resealed} links and ${scriptOutcomes} script results are under the new secret.
${discarded} client-credentials tokens were discarded, and will be requested again.
Delete MONBAN_SECRET_PREVIOUS now. Browser sessions and cursors from before the change will then end.`);
  });
