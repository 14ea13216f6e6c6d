// sekisho for OpenCode: asks the binary before every tool call, and blocks the call unless it says yes.
// `sekisho install` writes this file and `sekisho uninstall` removes it.
//
// OpenCode silently skips a plugin that exports anything but functions or throws while it loads,
// so all work happens inside the hook, where an exception blocks the call.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import process from "node:process";

/** @typedef {import("@opencode-ai/plugin").PluginInput["client"]} Client */
/** @typedef {{ id: string, parentID?: string, agent?: string }} Session */
/** @typedef {{ callID?: string, state?: { input?: { command?: unknown }, metadata?: { sessionId?: string } } }} Part */
/** @typedef {{ info: { agent?: string }, parts: Part[] }} Message */

const BINARY = "sekisho";
const TIMEOUT_MS = 10_000;
const RECENT_MESSAGES = 8;
const READING_TOOLS = ["read", "glob", "grep", "list"];

/**
 * @param {Client} client
 * @param {string} id
 * @returns {Promise<Session>}
 */
async function sessionOf(client, id) {
  const { data } = await client.session.get({ path: { id } });
  if (!data) throw new Error(`sekisho: OpenCode does not know session ${id}, so the call cannot be judged.`);
  return data;
}

/**
 * The agent that made a call. The session's own `agent` is only the fallback, as a queued prompt
 * changes it while an earlier call is still running.
 *
 * @param {Client} client
 * @param {Session} session
 * @param {(part: Part) => boolean} isCall
 * @param {number} [limit] How many of the latest messages to search. Without it, all.
 * @returns {Promise<string | undefined>}
 */
async function callerOf(client, session, isCall, limit) {
  const { data } = await client.session.messages({ path: { id: session.id }, query: { limit } });
  const message = /** @type {Message[]} */ (data ?? []).findLast(({ parts }) => parts.some(isCall));
  // The `task` call of a slash command is labelled with the agent that it starts.
  const part = message?.parts.find(isCall);
  return part?.state?.metadata?.sessionId && part.state.input?.command ? session.agent : message?.info.agent;
}

/**
 * The calling agent and those above it. Nothing is cached: a session can change its agent.
 *
 * @param {Client} client
 * @param {{ sessionID: string, callID: string }} input
 */
async function lineage(client, { sessionID, callID }) {
  const session = await sessionOf(client, sessionID);
  const agent = await callerOf(client, session, (part) => part.callID === callID, RECENT_MESSAGES);
  const ancestors = [];
  let child = session;
  while (child.parentID) {
    const { id } = child;
    const parent = await sessionOf(client, child.parentID);
    /** @param {Part} part */
    const started = (part) => part.state?.metadata?.sessionId === id;
    const recent = await callerOf(client, parent, started, RECENT_MESSAGES);
    ancestors.push(recent ?? (await callerOf(client, parent, started)) ?? parent.agent);
    child = parent;
  }
  if (!(agent ?? session.agent)) throw new Error("sekisho: OpenCode does not say which agent made this call.");
  return { session, message_agent: agent, ancestors, root_session: child.id };
}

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
 * Throws unless the binary lets the call run. Returns what it wants the person told.
 *
 * @param {object} payload
 * @returns {string}
 */
function judge(payload) {
  const { status, signal, error, stdout, stderr } = spawnSync(program(), ["hook", "--host", "opencode"], {
    input: JSON.stringify(payload, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
    encoding: "utf8",
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  if (status === 0) return stdout.trim();
  if (status === 2 && stderr) throw new Error(stderr.trim());
  const cause = error?.message ?? signal ?? `exit code ${status}`;
  throw new Error(
    `sekisho: ${BINARY} gave no verdict (${cause}), so the call is blocked.\n` +
      "Instead: stop, and ask the user to install sekisho again or to delete sekisho.js from OpenCode's plugins folder.",
  );
}

/**
 * A plugin that loads later can rewrite the arguments in place, so each change is judged again.
 *
 * @param {Record<string, unknown>} args
 * @param {(args: object) => void} review
 */
function watch(args, review) {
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

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Sekisho = async ({ client, directory }) => {
  let told = "";
  /** @type {Map<string, object>} What was judged of each call that may change files and has not yet ended. */
  const running = new Map();
  /** @param {string} message */
  const show = (message) => client.tui.showToast({ body: { title: "sekisho", message, variant: "warning" } }).catch(() => {});
  return {
    "tool.execute.before": async (input, output) => {
      const caller = await lineage(client, input);
      /** @param {object} args */
      const review = (args) => judge({ input, output: { args }, directory, ...caller });
      const notice = review(output.args);
      watch(output.args ?? {}, review);
      if (notice && notice !== told) {
        told = notice;
        show(notice);
      }
      if (!READING_TOOLS.includes(input.tool)) running.set(input.callID, { input, output, directory, ...caller });
    },
    "tool.execute.after": async (input, output) => {
      const call = running.get(input.callID);
      running.delete(input.callID);
      try {
        const notice = call && judge({ event: "after", ...call });
        if (!notice) return;
        show(notice);
        output.output = `${output.output ?? ""}\n\n${notice}`;
      } catch {
        // The call has run, and its result must reach the model.
      }
    },
  };
};
