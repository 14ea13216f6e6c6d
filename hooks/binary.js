// Runs the sekisho binary. `sekisho install` copies this part into each plugin, in place of the import of it.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import process from "node:process";

const BINARY = "sekisho";
const TIMEOUT_MS = 10_000;

/** A plugin that a team has committed names no path, so the binary is looked for on each machine. */
function program() {
  if (BINARY.startsWith("/")) return BINARY;
  const folders = [...(process.env.PATH ?? "").split(":"), `${homedir()}/.local/bin`, `${homedir()}/.cargo/bin`];
  const files = folders.filter((folder) => folder.startsWith("/")).map((folder) => `${folder}/${BINARY}`);
  const found = files.find((file) => existsSync(file));
  if (found) return found;
  throw new Error(
    "sekisho: this project uses the sekisho guard, which is not installed on this machine. Stop, and ask the user to " +
      "install it: run ./install.sh in the release archive of sekisho, or in a clone of its repository.",
  );
}

/**
 * Throws unless the binary lets the call run. Returns what the binary wants the person told.
 *
 * @param {string} host
 * @param {object} payload
 * @returns {string}
 */
export function judge(host, payload) {
  const { status, signal, error, stdout, stderr } = spawnSync(program(), ["hook", "--host", host], {
    input: JSON.stringify(payload, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
    encoding: "utf8",
    maxBuffer: Infinity,
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  if (status === 0) return stdout.trim();
  if (status === 2 && stderr) throw new Error(stderr.trim());
  const cause = error?.message ?? signal ?? `exit code ${status}`;
  throw new Error(
    `sekisho: ${BINARY} gave no verdict (${cause}), so the call is blocked.\n` +
      "Instead: stop, and ask the user to install sekisho again or to delete the plugin sekisho.js.",
  );
}

/**
 * Tells the binary of an event that it cannot block, such as the end of a call. This never throws.
 *
 * @param {string} host
 * @param {object} payload
 * @returns {{ context?: string, notice?: string }} `context` is only for the model, and `notice` for the person too.
 */
export function report(host, payload) {
  try {
    const said = judge(host, payload);
    return said.startsWith("{") ? JSON.parse(said) : { notice: said };
  } catch {
    return {};
  }
}

/**
 * Tells the binary that a call has ended. If the binary gives no answer, the result's texts are withheld, since they
 * may hold a secret.
 *
 * @param {string} host
 * @param {object} payload
 * @param {string[]} texts The texts of the result, which `payload` holds too.
 * @returns {{ texts: string[], context?: string, notice?: string }} The texts, with masks in place of their secrets.
 */
export function screen(host, payload, texts) {
  try {
    const said = judge(host, payload);
    if (!said.startsWith("{")) return { texts, notice: said };
    const { result, context, notice } = JSON.parse(said);
    return { texts: Array.isArray(result) ? result : texts.map(() => result), context, notice };
  } catch {
    return { texts: texts.map(() => "sekisho could not check this result for secrets, and has withheld it.") };
  }
}

/**
 * A plugin that loads later can rewrite a call's arguments in place, so each change is judged again.
 *
 * @param {Record<string, unknown>} args
 * @param {(args: object) => void} review
 */
export function watch(args, review) {
  for (const [key, first] of Object.entries(args)) {
    let current = first;
    Object.defineProperty(args, key, {
      get: () => current,
      set: (value) => {
        if (value !== current) review({ ...args, [key]: value });
        current = value;
      },
    });
  }
}
