// Written by `retry-breaker install --host opencode`, which also replaces and removes it.
// It passes OpenCode's events to the binary and carries out the replies. Without the binary it
// does nothing.

import { spawnSync } from "node:child_process";

const RETRY_BREAKER: string = "retry-breaker";
const PATIENCE_MS = 5000;
const PASSED_EVENTS = /^(session\.(created|idle|compacted)|permission\.asked)$/;
const API_ERRORS = /^(APIError|ProviderAuthError)$/;

type Reply = { person?: string; model?: string; deny?: string; stop?: string };
type Call = { sessionID: string; callID: string };
type Output = { output?: string; content?: { type: string; text: string }[] };
type Part = { callID?: string; sessionID?: string; state?: { status: string; error?: string } };
type Info = { id: string; sessionID?: string; parentID?: string; time?: { completed?: number } };
type Properties = { sessionID?: string; part?: Part; info?: Info; error?: { name: string } };
type Event = { type: string; properties: Properties };
type Client = {
  session: { abort(request: { path: { id: string } }): Promise<unknown> };
  tui: { showToast(request: { body: { message: string; variant: string } }): Promise<unknown> };
};

export const RetryBreaker = async (context: { client: Client; directory: string }) => {
  const { client, directory } = context;
  // A subagent is a session of its own. This leads from it to the person's.
  const roots = new Map<string, string>();
  // A tool that fails has no output to add to, so its warning joins each later request.
  const afterErrors = new Map<string, string>();
  // Warnings that wait for a session's next result.
  const due = new Map<string, string[]>();
  // An abort comes too early for a prompt, so its request is refused instead.
  const refusals = new Map<string, string | undefined>();
  // A turn that the model's API has ended is announced as idle too, as if it had gone well.
  const failed = new Set<string>();
  let lastCounted = "";

  function pass(hook: string, session: string, input: unknown, output?: unknown): Reply {
    const root = roots.get(session);
    let reply: Reply;
    try {
      const { stdout } = spawnSync(RETRY_BREAKER, ["hook", "--host", "opencode"], {
        input: JSON.stringify({ hook, directory, root, input, output }),
        encoding: "utf8",
        timeout: PATIENCE_MS,
      });
      reply = JSON.parse(stdout) ?? {};
    } catch {
      return {};
    }
    if (reply.model) due.set(session, [...(due.get(session) ?? []), reply.model]);
    if (reply.person) tell(reply.person);
    // Aborting only a subagent would let its parent go on.
    if (reply.stop) client.session.abort({ path: { id: root ?? session } }).catch(() => {});
    return reply;
  }

  function tell(message: string): void {
    // Printing would deface the terminal UI.
    if (process.argv.includes("run")) console.error(message);
    else client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
  }

  function takeDue(session: string): string {
    const texts = due.get(session) ?? [];
    due.delete(session);
    return texts.map((text) => `\n\n${text}`).join("");
  }

  return {
    "tool.execute.before": async (input: Call, output: unknown): Promise<void> => {
      const { deny, stop } = pass("tool.execute.before", input.sessionID, input, output);
      if (deny ?? stop) throw new Error(deny ?? stop);
    },
    "tool.execute.after": async (input: Call, output?: Output): Promise<void> => {
      pass("tool.execute.after", input.sessionID, input, output);
      const text = takeDue(input.sessionID);
      if (text && typeof output?.output === "string") output.output += text;
      else if (text) output?.content?.push({ type: "text", text });
    },
    "chat.message": async (input: { sessionID: string }, output: unknown): Promise<void> => {
      failed.delete(input.sessionID);
      refusals.set(input.sessionID, pass("chat.message", input.sessionID, input, output).stop);
    },
    "chat.params": async (input: { sessionID: string }): Promise<void> => {
      const refusal = refusals.get(input.sessionID);
      if (refusal) throw new Error(refusal);
    },
    "experimental.chat.messages.transform": async (
      _input: unknown,
      output: { messages: { parts: Part[] }[] },
    ): Promise<void> => {
      for (const { callID, state } of output.messages.flatMap((message) => message.parts)) {
        const text = afterErrors.get(callID ?? "");
        if (text && state?.error && !state.error.endsWith(text)) state.error += text;
      }
    },
    event: async ({ event }: { event: Event }): Promise<void> => {
      const { part, info, sessionID, error } = event.properties ?? {};
      const session = sessionID ?? part?.sessionID ?? info?.sessionID ?? "";
      if (event.type === "session.created" && info?.parentID) {
        roots.set(info.id, roots.get(info.parentID) ?? info.parentID);
      }
      if (part?.callID && part.state?.status === "error") {
        pass("event", session, event);
        const text = takeDue(session);
        if (text) afterErrors.set(part.callID, text);
      } else if (event.type === "message.updated" && info?.time?.completed) {
        // A finished message is announced more than once.
        if (lastCounted !== info.id) pass("event", session, event);
        lastCounted = info.id;
      } else if (API_ERRORS.test(error?.name ?? "") && !roots.has(session)) {
        failed.add(session);
        pass("event", session, event);
      } else if (PASSED_EVENTS.test(event.type) && !failed.has(session)) {
        pass("event", session, event);
      }
    },
  };
};
