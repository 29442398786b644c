// The system's Chromium, since Playwright's own is a download.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import process from "node:process";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find((path) => existsSync(path));
if (!executablePath) throw new Error("chromium is not on PATH");

export const launchOptions = { executablePath, args: ["--disable-quic"] };
