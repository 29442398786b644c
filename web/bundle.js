// Builds the page as one HTML document, and writes its bytes as the C file named by the argument.
import { buildSync } from "esbuild";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import process from "node:process";

/** @param {string} entry @returns {{text: string, inputs: string[]}} */
function bundle(entry) {
  const built = buildSync({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    target: "es2020",
  });
  return { text: built.outputFiles[0]?.text ?? "", inputs: Object.keys(built.metafile.inputs) };
}

/** The licences that must travel with the bundled packages.
 * @param {string[]} inputs @returns {string} */
function licences(inputs) {
  const names = new Set(inputs.flatMap((path) => /node_modules\/([^/]+)/.exec(path)?.[1] ?? []));
  const texts = [...names].sort().map((name) => {
    const file = readdirSync(`node_modules/${name}`).find((each) => each.startsWith("LICENSE"));
    return `${name}\n${readFileSync(`node_modules/${name}/${file ?? "LICENSE"}`, "utf8")}`;
  });
  return `/*\n${texts.join("\n")}*/`;
}

/** @param {string} text @returns {string} */
function allow(text) {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

const code = bundle("src/main.ts");
const script = code.text + licences(code.inputs);
const style = bundle("src/style.css").text;
/** @type {Record<string, string>} */
const parts = {
  policy:
    `default-src 'none'; script-src ${allow(script)}; style-src ${allow(style)}; ` +
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'",
  style: `<style>${style}</style>`,
  script: `<script>${script}</script>`,
};
const page = readFileSync("src/index.html", "utf8").replace(
  /\{\{(\w+)\}\}/g,
  (_, /** @type {string} */ name) => parts[name] ?? "",
);
const bytes = Buffer.from(page)
  .join(",")
  .replace(/(.{90}\d*,)/g, "$1\n");
writeFileSync(process.argv[2] ?? "", `const unsigned char page_bytes[] = {\n${bytes},0};\n`);
