// The band above the prompt. It draws rows and presses buttons: the binary decides everything.

import type { EngineInterface as Engine, ProcessRunResult, Register } from "claude-code";

/** What `retry-breaker statusline --json` prints. */
interface Band {
  rows: Row[];
  loops: { id: number; agent_id: string | null; text: string }[];
  parked: boolean;
  can_start_afresh: boolean;
}

interface Row {
  kind: "pause" | "loop" | "more";
  text: string;
  button: { label: string; words: string } | null;
}

const COMMAND = "retry-breaker";
const VERBS = "status | card | threshold N | mode M | off | on | dismiss | pause | resume";
const EMPTY: Band = { rows: [], loops: [], parked: false, can_start_afresh: false };
const COLORS = { pause: "error", loop: "warning", more: "warning" } as const;
/** Letters, since a digit would fire from an empty prompt box and swallow a typed answer. */
const DISMISS_KEYS = ["d", "f", "g"];
const RESUME_KEY = "r";
const AFRESH_KEY = "s";
const CLOSE_KEY = "c";
const NOT_SENT =
  "This session is parked, so your prompt was not sent. " +
  `To go on, press Resume (ctrl+x tab, then ${RESUME_KEY}) and send it again.`;

/** Rows take milliseconds. A binary that needs longer than this is as good as missing. */
const ROWS_TIMEOUT_MS = 3_000;
/** A card reads the whole transcript. */
const ANSWER_TIMEOUT_MS = 15_000;
/** A snapshot reads the whole working tree. */
const SNAPSHOT_TIMEOUT_MS = 120_000;
const TOAST_MS = 8_000;

let program = COMMAND;
let band: Band = EMPTY;
const announced = new Set<number>();
let refreshing: Promise<void> | undefined;
let isStale = false;
let runningTurn: string | undefined;
/** Shown in the band: the client would print it only after the turn, and hand it to the model. */
let midTurnAnswer: string | undefined;
let isStartingAfresh = false;

/** Runs the binary as the client runs its hook, with an event of this session on stdin. */
async function run(
  $: Engine,
  args: string[],
  timeoutMs: number,
  event: object = {},
): Promise<ProcessRunResult> {
  const root = await $.session.root();
  const session = { session_id: await $.session.id(), cwd: await $.session.cwd() };
  return $.process.run([program, ...args], {
    cwd: root,
    env: { CLAUDE_PROJECT_DIR: root },
    stdin: JSON.stringify({ ...session, ...event }),
    timeoutMs,
  });
}

async function readBand($: Engine): Promise<Band> {
  try {
    if ((await $.session.surfaces()).length === 0) return EMPTY;
    const { stdout } = await run($, ["statusline", "--json"], ROWS_TIMEOUT_MS);
    return { ...EMPTY, ...JSON.parse(stdout) };
  } catch {
    // The binary is missing, slow or too old, and the session goes on as it would without a band.
    return EMPTY;
  }
}

function show($: Engine, latest: Band): void {
  if (JSON.stringify(latest) === JSON.stringify(band)) return;
  band = latest;
  $.ui.invalidate("ui.render");
  for (const { id, text } of latest.loops) {
    if (!announced.has(id)) $.ui.toast(text, { timeoutMs: TOAST_MS });
    announced.add(id);
  }
}

async function readUntilCurrent($: Engine): Promise<void> {
  try {
    while (isStale) {
      isStale = false;
      show($, await readBand($));
    }
  } finally {
    refreshing = undefined;
  }
}

/** However fast events come, one process runs at a time. */
function refresh($: Engine): Promise<void> {
  isStale = true;
  refreshing ??= readUntilCurrent($);
  return refreshing;
}

/** Reads the rows once the hooks have judged an event. The session does not wait for that. */
async function thenRefresh<Result>($: Engine, judged: Promise<Result>): Promise<Result> {
  const result = await judged;
  void refresh($);
  return result;
}

function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** What the hook answers to `/retry-breaker WORDS`. */
async function answer($: Engine, words: string): Promise<string> {
  try {
    const { stdout } = await run($, ["hook"], ANSWER_TIMEOUT_MS, {
      hook_event_name: "UserPromptExpansion",
      command_name: COMMAND,
      command_args: words,
    });
    void refresh($);
    return JSON.parse(stdout).reason;
  } catch (error) {
    return `${program} did not answer (${describe(error)}). In a shell, try: retry-breaker doctor`;
  }
}

function showAnswer($: Engine, text: string | undefined): void {
  if (text !== midTurnAnswer) $.ui.invalidate("ui.render");
  midTurnAnswer = text;
}

/** For the person alone. The client takes one line at a time. */
function print($: Engine, text: string): void {
  for (const line of text.split("\n")) if (line !== "") $.ui.log(line);
}

async function press($: Engine, words: string): Promise<void> {
  print($, await answer($, words));
}

/** Puts text in the prompt box, above what is being typed there. Failing that, it is printed. */
async function offer($: Engine, text: string): Promise<void> {
  const draft = (await $.prompt.read()).text;
  const whole = draft === "" ? text : `${text}\n\n${draft}`;
  const { isFilled } = await $.prompt.fill({ text: whole });
  if (!isFilled) print($, text);
}

/** `/clear` waits for the turn to end, which a loop may never do, and subagents outlive it. */
async function stopLooping($: Engine): Promise<void> {
  const stops: Promise<unknown>[] = runningTurn ? [$.turn.abort({ turnId: runningTurn })] : [];
  for (const { agent_id } of band.loops) {
    if (agent_id) stops.push($.tool.call({ tool: "TaskStop", task_id: agent_id }));
  }
  // Any of them may just have ended by itself.
  await Promise.allSettled(stops);
}

async function startAfresh($: Engine): Promise<void> {
  if (isStartingAfresh) return;
  isStartingAfresh = true;
  try {
    await stopLooping($);
    const stuck = await $.session.id();
    const card = await run($, ["card", stuck, "--prompt", "--snapshot"], SNAPSHOT_TIMEOUT_MS);
    if (card.exitCode !== 0) throw new Error(card.stderr.trim());
    await $.command.run({ command: "clear" });
    showAnswer($, undefined);
    await offer($, card.stdout.trim());
    if (card.stderr !== "") $.ui.log(card.stderr.trim().replace(`${COMMAND}: `, ""));
    // Left parked, the old session would stay in `status` for good.
    await run($, ["resume", stuck], ANSWER_TIMEOUT_MS);
  } catch (error) {
    $.ui.log(`Start afresh stopped: ${describe(error)}`);
  } finally {
    isStartingAfresh = false;
    void refresh($);
  }
}

export const register: Register = (on) => {
  on("session.start", async ($, e, next) => {
    // `install --band` leaves the binary's path here when the hooks start it by its path too.
    const noted = `${$.plugin.root}/program`;
    if (await $.fs.exists(noted)) program = await $.fs.read(noted);
    const command = {
      name: COMMAND,
      description: "Show or change what retry-breaker is doing",
      argumentHint: `[${VERBS}]`,
      immediate: true,
    } as const;
    // Refused if a command file has the name. That one is answered below too, though not mid-turn.
    await $.command.register(command).catch(() => {});
    return thenRefresh($, next(e));
  });
  on("classic.SessionStart", ($, e, next) => thenRefresh($, next(e)));
  on("classic.PostToolBatch", ($, e, next) => thenRefresh($, next(e)));
  on("classic.SubagentStop", ($, e, next) => thenRefresh($, next(e)));
  // For `budget.quota`: only a mod can see the quota, and hooks inherit this variable.
  on("session.measure", async ($, e, next) => {
    const reading = { at: Date.now(), rateLimits: e.rateLimits };
    await $.env.set("RETRY_BREAKER_QUOTA", JSON.stringify(reading));
    return next(e);
  });
  on("turn.start", ($, e, next) => {
    if (e.agentId === undefined) runningTurn = e.turnId;
    return thenRefresh($, next(e));
  });
  on("turn.complete", ($, e, next) => {
    if (e.agentId === undefined) runningTurn = undefined;
    return thenRefresh($, next(e));
  });

  // The plugin's own commands are named `retry-breaker:VERB`.
  on("command.run", { command: /^retry-breaker(:|$)/ }, async ($, e) => {
    const verb = e.command.slice(COMMAND.length + 1);
    const text = await answer($, `${verb} ${e.args}`);
    const isMidTurn = runningTurn !== undefined;
    showAnswer($, isMidTurn ? text : undefined);
    // The answer may quote tool output, which is not for the model.
    return isMidTurn ? {} : { text, isTextDisplayOnly: true };
  });

  on("prompt.submit", async ($, e, next) => {
    // The news that a subagent was stopped would start another turn of the stuck session.
    if (isStartingAfresh && e.origin.kind === "task-notification")
      return { drop: "starting afresh" };
    if (e.origin.kind !== "composer") return next(e);
    showAnswer($, undefined);
    // Another terminal may have released the session since the band was drawn.
    if (band.parked) await refresh($);
    // The hook would refuse it too, but under a heading. The client puts it back in the box.
    return band.parked ? { drop: NOT_SENT } : thenRefresh($, next(e));
  });

  on("ui.render", { component: "AbovePrompt" }, async ($, e, next) => {
    const others = await next(e);
    if (e.props.hasSurvey || (band.rows.length === 0 && !midTurnAnswer)) return others;
    const { Box, Button, Text } = $.ui.resolve(e);
    const { isFocused } = e.props;
    const button = (key: string, label: string, hotkey: string, act: () => unknown) => (
      <Box flexShrink={0}>
        <Button
          key={key}
          label={isFocused ? `${hotkey}: ${label}` : label}
          hotkey={hotkey}
          onPress={() => void act()}
        />
      </Box>
    );
    const dismissKeys = [...DISMISS_KEYS];
    const rows = band.rows.map(({ kind, text, button: own }) => {
      const hotkey = kind === "pause" ? RESUME_KEY : dismissKeys.shift();
      return (
        <Box columnGap={1}>
          <Text color={COLORS[kind]} wrap="truncate-end">
            {text}
          </Text>
          {own && hotkey && button(own.words, own.label, hotkey, () => press($, own.words))}
        </Box>
      );
    });
    return (
      <Box flexDirection="column">
        {others}
        {rows}
        <Box columnGap={1}>
          {band.can_start_afresh &&
            button("afresh", "Start afresh", AFRESH_KEY, () => startAfresh($))}
          {midTurnAnswer && button("close", "Close", CLOSE_KEY, () => showAnswer($, undefined))}
          <Text dimColor>{isFocused ? "esc to leave" : "ctrl+x tab for keys"}</Text>
        </Box>
        {midTurnAnswer && <Text>{midTurnAnswer}</Text>}
      </Box>
    );
  });
};
