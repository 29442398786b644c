/** Runs the real command for a test, and fails the test on any error in the page. */
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { execFileSync, spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const COMMAND = resolve(process.env.SHOAL ?? "../build/shoal");

export interface Served {
  url: string;
  child: ChildProcessWithoutNullStreams;
  /** The exit status and standard output. */
  ended: Promise<[number, string]>;
}

export class Shoal {
  private readonly folder = mkdtempSync(join(tmpdir(), "shoal-web-"));
  private readonly children: ChildProcessWithoutNullStreams[] = [];

  constructor(private readonly page: Page) {}

  run(line: string, input = ""): string {
    const options = { cwd: this.folder, input, stdio: "pipe", maxBuffer: 1 << 26 } as const;
    return execFileSync(COMMAND, line.split(" "), options).toString();
  }

  write(name: string, text: string): void {
    writeFileSync(join(this.folder, name), text);
  }

  /** Writes a report, and opens it from disk. */
  async report(line: string, input = ""): Promise<void> {
    this.run(`${line} --report out.html`, input);
    await this.page.goto(pathToFileURL(join(this.folder, "out.html")).href);
  }

  /** Starts a run that lasts until its standard input is closed. */
  async serve(line: string, port = "0"): Promise<Served> {
    const child = spawn(COMMAND, [...line.split(" "), "--serve", port], { cwd: this.folder });
    this.children.push(child);
    let out = "";
    child.stdout.on("data", (bytes: Buffer) => (out += bytes.toString()));
    const ended = once(child, "close").then(([status]): [number, string] => [Number(status), out]);
    const said = String(await once(child.stderr, "data"));
    const url = /http:\S+/.exec(said)?.[0];
    if (!url) throw new Error(said);
    return { url, child, ended };
  }

  card(name: string): Locator {
    return this.page.getByRole("region", { name, exact: true });
  }

  tile(name: string): Locator {
    return this.page.locator(`#tiles dt:text-is("${name}") + dd`);
  }

  close(): void {
    for (const child of this.children) child.kill("SIGKILL");
    rmSync(this.folder, { recursive: true });
  }
}

export const test = base.extend<{ shoal: Shoal }>({
  shoal: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(`a dialog said ${dialog.message()}`));
    page.on("console", (message) => {
      if (message.type() === "error" && !message.text().includes("WebSocket connection"))
        faults.push(message.text());
    });
    const shoal = new Shoal(page);
    await use(shoal);
    shoal.close();
    expect(faults).toEqual([]);
  },
});

export function lines(count: number, line: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");
}
