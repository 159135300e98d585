// tray-sentry's plugin for Claude Code. It decides nothing: it asks tray-sentry, and does what the answer says.
// The questions and answers are described in tray_sentry/actions/plugin/conversation.py.

const SAVED = { plugin: "tray-sentry", key: "session" };
const POLL_MS = 300;
const FIRST_LOOK_MS = 3000;
const UNREACHABLE = "tray-sentry could not be reached, so nothing was moved. `tray-sentry doctor` says why.";

// /cd loads this module anew, so `session` is also kept in $.state. A headless session has none.
let session;
let isHeadless = false;
let poll;
let lookTimer;
let queue = Promise.resolve();

async function load($) {
  if (isHeadless) return undefined;
  const saved = session ?? (await $.state.get(SAVED)).value;
  return (session ??= saved);
}

async function save($, changes) {
  session = { ...session, ...changes };
  await $.state.set(SAVED, session);
}

// A profile that several machines share lists each one's program.
async function run($, question) {
  for (const argv of JSON.parse(await $.fs.read(`${$.plugin.root}/programs.json`))) {
    const done = await $.process.run(argv, { stdin: JSON.stringify(question), timeoutMs: 8000 }).catch(() => null);
    if (done?.stdout) return JSON.parse(done.stdout);
  }
  return null;
}

async function askNow($, ask, name) {
  const { kept, heard, turn } = session;
  const root = await $.session.root();
  const answer = await run($, { ask, name, root, id: await $.session.id(), kept, heard, turn }).catch(() => null);
  if (!answer) {
    await save($, { root });
    return { say: name === undefined ? undefined : UNREACHABLE };
  }
  await save($, { root, kept: answer.kept, shown: answer, tell: answer.tell ?? session.tell });
  if (answer.reload) {
    $.ui.invalidate("prompt.section");
    $.ui.invalidate("prompt.context");
  }
  $.ui.status(answer.status);
  listen($);
  if (answer.cd) $.clock.after(0, () => move($, answer.cd));
  return answer;
}

function ask($, question, name) {
  queue = queue.then(() => askNow($, question, name)).catch(() => ({}));
  return queue;
}

async function askAndSay($, question, name) {
  const { say } = await ask($, question, name);
  if (say) $.ui.log(say);
}

async function move($, folder) {
  await $.command.run({ command: "cd", args: folder }).catch(() => null);
  await askAndSay($, "after-cd");
}

function listen($) {
  poll?.cancel();
  const signal = session.shown?.signal;
  poll = signal ? $.clock.every(POLL_MS, () => takeSignal($, signal).catch(() => null)) : undefined;
}

async function takeSignal($, signal) {
  if (!(await $.fs.exists(signal))) return;
  await $.fs.remove(signal);
  await askAndSay($, "look");
}

// A long turn may show the project well before it ends.
function lookDuringTurn($, wait) {
  lookTimer = $.clock.after(wait, async () => {
    if (session.turn !== "running" || !session.shown?.during_turn) return;
    lookDuringTurn($, wait * 2);
    await askAndSay($, "look");
  });
}

async function catchUp($) {
  if (!(await load($))) return;
  await queue;
  if (session.root !== (await $.session.root())) await askAndSay($, "look");
}

async function hear($, part) {
  if (!session.heard.includes(part)) await save($, { heard: [...session.heard, part] });
}

export function register(on) {
  on("classic.SessionStart", async ($, e, next) => {
    await $.env.set("TRAY_SENTRY_PLUGIN", e.session_id);
    if (await load($)) $.clock.after(0, () => session.shown?.signal && askAndSay($, "look"));
    return next(e);
  });

  on("session.start", async ($, e, next) => {
    isHeadless = !e.isInteractive;
    if (e.isInteractive) {
      if (!(await load($))) await save($, { kept: { launch: await $.session.root() }, heard: [], turn: "none" });
      listen($);
      $.clock.after(0, () => catchUp($));
      await $.command.register({
        name: "home",
        description: "Move this session to its project, with that project's memory",
        argumentHint: "[project]",
      });
    }
    return next(e);
  });

  on("command.run", { command: "home" }, async ($, e) => {
    await catchUp($);
    return { text: (await ask($, "home", e.args)).say ?? UNREACHABLE, isTextDisplayOnly: true };
  });

  on("command.run", { command: "cd" }, async ($, e, next) => {
    const result = await next(e);
    $.clock.after(0, () => catchUp($));
    return result;
  });

  on("prompt.submit", async ($, e, next) => {
    await catchUp($);
    const tell = session?.tell;
    if (!tell) return next(e);
    await save($, { tell: "" });
    return next({ ...e, context: [...(e.context ?? []), tell] });
  });

  on("prompt.section", { name: "memory" }, async ($, e, next) => {
    const result = await next(e);
    if (!(await load($))) return result;
    const memory = session.shown?.memory;
    if (!memory || !memory.to || result.text?.includes(memory.from)) await hear($, "section");
    if (!memory) return session.kept.moved ? { ...result, breakPromptCache: true } : result;
    return { text: memory.to && result.text ? result.text.split(memory.from).join(memory.to) : null, breakPromptCache: true };
  });

  on("prompt.context", async ($, e, next) => {
    const isDuringMove = e.blocks.length === 1 && e.blocks[0].name === "claudeMd";
    if (isDuringMove || !e.instructionFiles || !(await load($))) return next(e);
    await hear($, "context");
    const answer = session.shown?.memory && (await run($, { ask: "index", kept: session.kept }));
    if (!answer) return next(e);
    return next({ ...e, instructionFiles: [...e.instructionFiles.filter((file) => file.kind !== "memory"), ...answer.files] });
  });

  on("turn.start", async ($, e, next) => {
    if (e.agentId === undefined && (await load($))) {
      await save($, { turn: "running" });
      lookTimer?.cancel();
      if (session.shown?.during_turn) lookDuringTurn($, FIRST_LOOK_MS);
    }
    return next(e);
  });

  on("turn.complete", async ($, e, next) => {
    if (e.agentId === undefined && (await load($))) {
      await save($, { turn: "done" });
      $.clock.after(0, async () => {
        await queue;
        await (session.shown?.after_turn ? askAndSay($, "after-turn") : catchUp($));
      });
    }
    return next(e);
  });

  on("ui.render", { component: "AbovePrompt" }, async ($, e, next) => {
    const row = (await $.state.get(SAVED)).value?.shown?.row;
    if (!row || e.props.hasSurvey) return next(e);
    const { Box, Text, Button } = $.ui.resolve(e);
    const buttons = row.buttons.map(({ label, hotkey, name }) =>
      h(Button, { key: label, label, hotkey, onPress: () => askAndSay($, "home", name) }),
    );
    return h(Box, { gap: 1 }, h(Text, { color: "warning" }, row.text), ...buttons, h(Text, { dimColor: true }, row.hint));
  });
}
