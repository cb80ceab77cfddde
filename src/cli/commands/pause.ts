import { Command } from "commander";
import { admin, gatewayAt } from "../admin.ts";
import { example, urlOption } from "../options.ts";

const pauseCommand = (name: "pause" | "resume", description: string) =>
  new Command(name)
    .description(description)
    .addOption(urlOption("The gateway's address.").makeOptionMandatory())
    .option("--service <name>", `The one service to ${name}. By default it is every service.`)
    .addHelpText("after", example(`monban ${name} --url https://monban.example.com`))
    .action(async ({ url, service }) => {
      const { paused } = await admin<{ paused: string[] }>(gatewayAt(url), "POST", `/${name}`, { service });
      if (paused.length === 0) return console.log("No service is paused.");
      const services = paused.includes("*") ? "every service" : paused.join(", ");
      console.log(`Writes to ${services} are paused until "npx --no monban resume". Reads go on, and drafts keep.`);
    });

export const pause = pauseCommand("pause", "stop sending writes at once, while reads go on");
export const resume = pauseCommand("resume", "send writes again after a pause");
