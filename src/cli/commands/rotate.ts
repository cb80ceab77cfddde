import { Command } from "commander";
import { UserError } from "../../base/user-error.ts";
import { admin, gatewayAt, listUsers, type Status } from "../admin.ts";
import { example, urlOption } from "../options.ts";

const STEPS = `1. Set MONBAN_SECRET_PREVIOUS to the present MONBAN_SECRET.
2. Set MONBAN_SECRET to a new value.
3. Run "monban rotate".
4. Delete MONBAN_SECRET_PREVIOUS.`;

export const command = new Command("rotate")
  .description("encrypt every upstream link again under a new MONBAN_SECRET")
  .addOption(urlOption("the gateway's address").makeOptionMandatory())
  .addHelpText("after", `\n${STEPS}\n${example("monban rotate --url https://monban.example.com")}`)
  .action(async ({ url }: { url: string }) => {
    const gateway = gatewayAt(url);
    const { rotating } = await admin<Status>(gateway, "GET", "/status");
    if (!rotating) throw new UserError(`The gateway has no MONBAN_SECRET_PREVIOUS. The steps are:\n${STEPS}`);

    const total = { resealed: 0, unreadable: 0 };
    for (const { userId } of await listUsers(gateway)) {
      const { resealed, unreadable } = await admin<typeof total>(gateway, "POST", `/users/${userId}/reseal`);
      total.resealed += resealed;
      total.unreadable += unreadable;
    }
    if (total.unreadable > 0)
      throw new UserError(
        `${total.unreadable} links open under neither secret. Correct MONBAN_SECRET_PREVIOUS and run this again, or their users must link again.`,
      );
    console.log(`${total.resealed} links are under the new secret. Delete MONBAN_SECRET_PREVIOUS now.`);
  });
