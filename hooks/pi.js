// sekisho for Pi: asks the binary before every tool call, and blocks the call unless it says yes.
// `sekisho install` writes this file and `sekisho uninstall` removes it.

import { judge, report, screen, watch } from "./binary.js";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */

const HOST = "pi";

/**
 * An event in Claude Code's form.
 *
 * @param {string} name
 * @param {Context} context
 * @param {object} [fields]
 */
function payload(name, context, fields) {
  const session = context.sessionManager.getSessionId();
  return { host: HOST, hook_event_name: name, session_id: session, cwd: context.cwd, ...fields };
}

/** @param {{ toolName: string, toolCallId: string, input: object }} event */
function callIn({ toolName, toolCallId, input }) {
  return { tool_name: toolName, tool_use_id: toolCallId, tool_input: input };
}

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function sekisho(pi) {
  let isBriefed = false;
  let lastNotice = "";

  /**
   * Shows the person a notice, unless it is the one that they have just seen.
   *
   * @param {Context} context
   * @param {string} [notice]
   */
  function show(context, notice) {
    if (!notice || notice === lastNotice) return;
    lastNotice = notice;
    context.ui.notify(notice, "warning");
  }

  // After either of these, the model knows nothing of the guard.
  pi.on("session_start", () => void (isBriefed = false));
  pi.on("session_compact", () => void (isBriefed = false));

  pi.on("before_agent_start", (event, context) => {
    const prompt = event.messageType === "user" ? event.prompt : undefined;
    const names = isBriefed ? ["UserPromptSubmit"] : ["SessionStart", "UserPromptSubmit"];
    isBriefed = true;
    const replies = names.map((name) => report(HOST, payload(name, context, { prompt })));
    replies.forEach((reply) => show(context, reply.notice));
    const content = replies.flatMap((reply) => reply.context ?? []).join("\n");
    return content ? { message: { customType: "sekisho", content, display: false } } : undefined;
  });

  pi.on("agent_settled", (_, context) => show(context, report(HOST, payload("Stop", context)).notice));

  pi.on("tool_call", (event, context) => {
    /** @param {object} input */
    const review = (input) => judge(HOST, payload("PreToolUse", context, callIn({ ...event, input })));
    try {
      show(context, review(event.input));
      watch(event.input, review);
      return undefined;
    } catch (error) {
      return { block: true, reason: error instanceof Error ? error.message : String(error) };
    }
  });

  pi.on("tool_result", (event, context) => {
    const before = event.content.map((part) => (part.type === "text" ? part.text : ""));
    const ended = payload("PostToolUse", context, { ...callIn(event), tool_response: before });
    const { texts, context: aboutMasks, notice } = screen(HOST, ended, before);
    show(context, notice);
    const isMasked = texts.some((text, index) => text !== before[index]);
    if (!isMasked && !notice) return undefined;
    const content = event.content.map((part, index) => (part.type === "text" ? { ...part, text: texts[index] ?? "" } : part));
    const words = [aboutMasks ?? notice].flatMap((text) => (text ? [{ type: /** @type {const} */ ("text"), text }] : []));
    // The structured form of the result would hold the secrets too.
    return { content: [...content, ...words], structuredContent: isMasked ? undefined : event.structuredContent };
  });
}
