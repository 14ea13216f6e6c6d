// sekisho for OpenCode: asks the binary before every tool call, and blocks the call unless it says yes.
// `sekisho install` writes this file and `sekisho uninstall` removes it.
//
// OpenCode silently skips a plugin that exports anything but functions or throws while it loads,
// so all work happens inside the hook, where an exception blocks the call.

import { judge, report, screen, watch } from "./binary.js";

/** @typedef {import("@opencode-ai/plugin").PluginInput["client"]} Client */
/** @typedef {{ id: string, parentID?: string, agent?: string }} Session */
/** @typedef {{ callID?: string, state?: { input?: { command?: unknown }, metadata?: { sessionId?: string } } }} Part */
/** @typedef {{ info: { agent?: string }, parts: Part[] }} Message */

const HOST = "opencode";
const RECENT_MESSAGES = 8;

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

/**
 * The main session above a subagent's, or the session itself.
 *
 * @param {Client} client
 * @param {string} id
 * @returns {Promise<string>}
 */
async function rootOf(client, id) {
  const { parentID } = await sessionOf(client, id);
  return parentID ? rootOf(client, parentID) : id;
}

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Sekisho = async ({ client, directory }) => {
  let told = "";
  /** @type {Map<string, object>} What was judged of each call that has not yet ended. */
  const running = new Map();
  /** @param {string} message */
  const show = (message) => client.tui.showToast({ body: { title: "sekisho", message, variant: "warning" } }).catch(() => {});
  /** @type {Map<string, string>} The main session of each session that has had a prompt. */
  const roots = new Map();
  /**
   * Reports that a call has ended, and returns what the binary has to say about it.
   *
   * @param {string} callID
   * @param {string[]} result The texts that the call gave back.
   */
  const finish = (callID, result) => {
    const call = running.get(callID);
    running.delete(callID);
    const said = screen(HOST, { event: "after", directory, ...call, result }, result);
    if (said.notice) show(said.notice);
    return said;
  };
  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const root = await rootOf(client, sessionID).catch(() => undefined);
      if (!root) return;
      const events = roots.has(sessionID) ? ["turn-start"] : ["session-start", "turn-start"];
      roots.set(sessionID, root);
      if (root !== sessionID) return;
      // OpenCode marks as synthetic what it adds itself, such as the result of a background task.
      const typed = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : []));
      const prompt = parts.every((part) => part.type === "text" && part.synthetic) ? undefined : typed.join("\n");
      for (const event of events) {
        const { context, notice } = report(HOST, { event, root_session: root, directory, prompt });
        if (notice) show(notice);
        if (!context) continue;
        // Parts are sorted by id, and this one is to come last.
        const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}s`;
        parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true });
      }
    },
    // `opencode run` exits without waiting for this hook, so nothing in it is awaited.
    event: async ({ event }) => {
      if (event.type === "message.part.updated") {
        // `tool.execute.after` does not fire for a call that fails.
        const { part } = event.properties;
        if (part.type === "tool" && part.state.status === "error" && running.has(part.callID)) finish(part.callID, []);
      } else if (event.type === "session.idle" && roots.has(event.properties.sessionID)) {
        const { sessionID } = event.properties;
        const root = roots.get(sessionID);
        const ended = root === sessionID ? { event: "turn-end" } : { event: "subagent-end", agent_id: sessionID };
        const { notice } = report(HOST, { ...ended, root_session: root, directory });
        if (notice) show(notice);
      }
    },
    "tool.execute.before": async (input, output) => {
      const caller = await lineage(client, input);
      /** @param {object} args */
      const review = (args) => judge(HOST, { input, output: { args }, directory, ...caller });
      const notice = review(output.args);
      watch(output.args ?? {}, review);
      if (notice && notice !== told) {
        told = notice;
        show(notice);
      }
      running.set(input.callID, { input, output, directory, ...caller });
    },
    "tool.execute.after": async (input, output) => {
      // The result of an MCP tool is a list of parts, and OpenCode's types do not say so.
      const { content } = /** @type {{ content?: { type: string, text?: string, resource?: { text?: string } }[] }} */ (output);
      const parts = Array.isArray(content) ? content.map((part) => part.resource ?? part) : [];
      // `metadata` holds a second copy of the output, which is stored with the session.
      const holders = [[output, "output"], [output.metadata, "output"], [output.metadata, "preview"], ...parts.map((part) => [part, "text"])];
      const places = holders.filter(([holder, key]) => typeof holder?.[key] === "string");
      const { texts, context, notice } = finish(input.callID, places.map(([holder, key]) => holder[key]));
      places.forEach(([holder, key], index) => (holder[key] = texts[index]));
      const words = context ?? notice;
      if (!words) return;
      if (Array.isArray(content)) content.push({ type: "text", text: words });
      else output.output = `${output.output ?? ""}\n\n${words}`;
    },
  };
};
