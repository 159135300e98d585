// tray-sentry's plugin for Claude Code. It decides nothing: it asks tray-sentry, and does what the answer says.
// The questions and answers are described in tray_sentry/actions/plugin/messages.py.

const SAVED = { plugin: "tray-sentry", key: "session" };
const POLL_MS = 300;
const FIRST_LOOK_MS = 3000;
const WAITS_MS = 3000;
const APPS = /desktop|vscode|jetbrains/;
const FULL_PATH = /^([\\/~]|[A-Za-z]:)/;
// In the conversation as JSON, where a file's lines begin with ">". A search of transcripts quotes it with no blank line.
const END_OF_AN_INDEX = /\\n[> ]*\\n[> ]*(\[workdir-sentry\] End of the (?:added|kept) index ([\w-]+)\.)/g;
const NOT_LOADED_YET = "[]";
const MAIN = "main";
const EDITING = ["Edit", "MultiEdit", "Write", "NotebookEdit"];
const READING = ["Read", "NotebookRead"];
const SEARCHING = ["Grep", "Glob", "LS"];
const UNREACHABLE = "tray-sentry could not be reached, so nothing was done. `tray-sentry doctor` says why.";

// /cd loads this module anew, so `session` is also kept in $.state. A script's run has none.
let session;
let isScript = false;
let poll;
let lookTimer;
let queue = Promise.resolve();
let lookAtStart;
let isLate = false;
// At the end of this turn.
let isQuestionDue = false;
// A fork's id, until its conversation has been searched.
let newFork;
let hooksOfFork;
// What that search found, until a question with it has been answered.
let carried;
// Until the turn ends, the conversation may still read as it was before.
let hasCompacted = false;
// The text of an index stays in this variable, and is never saved.
let addedIndexes = [];
// Each with the wait for its answer, which calls that run side by side share.
const askedFolders = new Map();
const unansweredFolders = new Set();
// By agent: where its last command left the shell. In a tool's hook, $.session.cwd() is where the command began.
const shellsFolders = new Map();
// By agent: the indexes that its conversation has, or is being given, in this turn.
const given = new Map();

async function load($) {
  if (isScript) return undefined;
  const saved = session ?? (await $.state.get(SAVED)).value;
  return (session ??= saved);
}

async function save($, changes) {
  session = { ...session, ...changes };
  await $.state.set(SAVED, session);
}

// Asking

// A profile that several machines share lists each one's program.
async function run($, question) {
  for (const argv of JSON.parse(await $.fs.read(`${$.plugin.root}/programs.json`))) {
    const done = await $.process.run(argv, { stdin: JSON.stringify(question), timeoutMs: 8000 }).catch(() => null);
    if (done?.stdout) return JSON.parse(done.stdout);
  }
  return null;
}

async function askNow($, question) {
  const { kept, heard, turn, can_cd } = session;
  const root = await $.session.root();
  const id = await $.session.id();
  if (id !== session.id) {
    addedIndexes = [];
    askedFolders.clear();
    given.clear();
    carried = undefined;
    await save($, { tell: "" });
  }
  const found = id === newFork ? await carriedByFork($, id) : undefined;
  carried = found ?? carried;
  const whole = await run($, { ...question, root, id, kept, heard, turn, can_cd, carried }).catch(() => null);
  if (!whole) {
    if (question.folder) unansweredFolders.add(question.folder);
    if (found) isQuestionDue = true;
    await save($, { root, id });
    return { say: question.name !== undefined || found ? UNREACHABLE : undefined };
  }
  if (carried && id !== (await $.session.id())) whole.say = undefined;
  carried = undefined;
  const { added, ...answer } = whole;
  addedIndexes = added ?? [];
  await save($, { root, id, kept: answer.kept, shown: answer, tell: answer.tell ?? session.tell });
  if (answer.reload) {
    $.ui.invalidate("prompt.section");
    $.ui.invalidate("prompt.context");
  }
  $.ui.status(answer.status);
  listen($);
  if (answer.cd) $.clock.after(0, () => move($, answer.cd));
  return answer;
}

function inTurn(work) {
  queue = queue.then(work).catch(() => ({}));
  return queue;
}

function askInTurn($, question) {
  return inTurn(() => askNow($, question));
}

async function askAndSay($, question) {
  const { say } = await askInTurn($, question);
  if (say) $.ui.log(say);
}

async function move($, folder) {
  await $.command.run({ command: "cd", args: folder }).catch(() => null);
  await askAndSay($, { ask: "after-cd" });
}

function listen($) {
  poll?.cancel();
  const signal = session.shown?.signal;
  poll = signal ? $.clock.every(POLL_MS, () => takeSignal($, signal).catch(() => null)) : undefined;
}

// It is emptied, since releases before 2.1.333 cannot remove a file.
async function takeSignal($, signal) {
  if (!(await $.fs.exists(signal)) || !(await $.fs.read(signal))) return;
  await $.fs.write(signal, "");
  await askAndSay($, { ask: "look" });
}

// A long turn may show the project well before it ends.
function lookDuringTurn($, wait) {
  lookTimer = $.clock.after(wait, async () => {
    if (session.turn !== "running" || !session.shown?.during_turn) return;
    lookDuringTurn($, wait * 2);
    await askAndSay($, { ask: "look" });
  });
}

async function hasMemoryChanged($) {
  if (!session.shown?.watch) return false;
  const file = await $.fs.stat(session.shown.watch).catch(() => null);
  return file !== null && file.mtimeMs > session.kept.checked_at * 1000;
}

async function isAsBefore($) {
  return session.root === (await $.session.root()) && session.id === (await $.session.id());
}

async function catchUp($) {
  if (!(await load($))) return;
  const { say } = await inTurn(async () => ((await isAsBefore($)) ? {} : askNow($, { ask: "look" })));
  if (say) $.ui.log(say);
}

// The work goes on, though nothing waits for it any longer.
async function waitBriefly($, work, whenLate) {
  let timer;
  const timeout = new Promise((resolve) => (timer = $.clock.after(WAITS_MS, () => resolve(whenLate?.()))));
  await Promise.race([work, timeout]);
  timer.cancel();
}

// From a timer, since Claude Code refuses a /cd that comes from a hook which holds a turn.
function soon($, work) {
  return new Promise((resolve) => $.clock.after(0, () => work().then(resolve, resolve)));
}

async function hear($, part) {
  if (!session.heard.includes(part)) await save($, { heard: [...session.heard, part] });
}

// Following the work

function withSlashes(path) {
  return path.replaceAll("\\", "/");
}

function liesIn(path, folders) {
  const inner = `${withSlashes(path)}/`;
  return !inner.includes("/../") && folders.some((folder) => inner.startsWith(`${withSlashes(folder)}/`));
}

// A tool takes a relative path from where the shell is.
async function fullPath($, path) {
  return FULL_PATH.test(path) ? path : `${await $.session.cwd()}/${path}`;
}

async function touchedFolder($, call) {
  if (call.tool === "Bash") return shellsFolders.get(call.agentId ?? MAIN) ?? $.session.cwd();
  const file = call.file_path ?? call.notebook_path;
  const isAboutAFile = EDITING.includes(call.tool) || READING.includes(call.tool);
  if (isAboutAFile && typeof file === "string") return fullPath($, file.replace(/[^\\/]*$/, ""));
  if (SEARCHING.includes(call.tool) && typeof call.path === "string") return fullPath($, call.path);
  return undefined;
}

// An answer that comes too late reaches the model with a later result.
async function askAbout($, folder) {
  const answered = askAndSay($, { ask: "touch", folder }).finally(() => (isLate = false));
  if (isLate) return;
  await waitBriefly($, answered, () => (isLate = true));
}

async function follow($, call, folder) {
  const isKnown = folder === session.root || liesIn(folder, Object.keys(session.kept.settled ?? {}));
  if (isKnown) return;
  if (EDITING.includes(call.tool)) isQuestionDue = true;
  if (session.shown?.follows && !askedFolders.has(folder)) askedFolders.set(folder, askAbout($, folder));
  await askedFolders.get(folder);
}

// Giving the added indexes

async function conversationOf($, agentId) {
  return JSON.stringify(await $.session.messages(agentId ? { as: "api", agentId } : { as: "api" }));
}

// The last lines of the added indexes that it holds, each with its fingerprint.
function endsIn(conversation) {
  return new Map(Array.from(conversation.matchAll(END_OF_AN_INDEX), ([, line, fingerprint]) => [line, fingerprint]));
}

// A fork has a new id, and only its conversation shows what its parent was given.
// Our hook leaves its warning for the question that says so, and must have run by then.
async function carriedByFork($, id) {
  await hooksOfFork;
  const conversation = await conversationOf($, undefined).catch(() => NOT_LOADED_YET);
  if (conversation === NOT_LOADED_YET || id !== newFork) return undefined;
  newFork = undefined;
  return [...endsIn(conversation).values()];
}

async function catchUpWithFork($) {
  const { say } = await inTurn(() => (newFork ? askNow($, { ask: "look" }) : {}));
  if (say) $.ui.log(say);
}

async function startFork($, e, next) {
  newFork = e.session_id;
  const hooks = $.env.set("TRAY_SENTRY_PLUGIN", e.session_id).then(() => next(e));
  hooksOfFork = hooks.catch(() => null);
  const result = await hooks;
  if (await load($)) lookAtStart = soon($, () => catchUpWithFork($));
  return result;
}

function givenTo(agentId) {
  const agent = agentId ?? MAIN;
  if (!given.has(agent)) given.set(agent, new Set());
  return given.get(agent);
}

// The conversation itself says what it has, after a rewind, a compaction and a resume alike.
async function textsToGive($, agentId, indexes) {
  const had = givenTo(agentId);
  const unsure = indexes.filter((index) => !had.has(index.path));
  if (!unsure.length) return [];
  for (const index of unsure) had.add(index.path);
  const ends = endsIn(await conversationOf($, agentId));
  const lacking = unsure.filter((index) => !ends.has(index.message_end) && !ends.has(index.file_end));
  for (const index of lacking) had.add(index.message_end);
  return lacking.map((index) => index.text + index.message_end);
}

async function textsAfter($, call, result) {
  const folder = result.isError ? undefined : await touchedFolder($, call);
  if (folder) await follow($, call, folder);
  const concerns = (index) => !call.agentId || (folder && liesIn(folder, index.folders));
  return textsToGive($, call.agentId, addedIndexes.filter(concerns));
}

async function withAddedFiles($, files, indexes) {
  if (!indexes.length) return files;
  const had = givenTo(undefined);
  const ends = endsIn(hasCompacted ? "" : await conversationOf($, undefined));
  const lacking = indexes.filter((index) => !ends.has(index.message_end) && !had.has(index.message_end));
  for (const index of lacking) had.add(index.path);
  const others = files.filter((file) => !indexes.some((index) => index.path === file.path));
  return [...others, ...lacking.map((index) => ({ path: index.path, kind: "memory", content: index.text + index.file_end }))];
}

async function withMemory($, loaded) {
  if (!(await load($))) return loaded;
  await lookAtStart;
  await hear($, "context");
  const memory = session.shown?.memory;
  const question = { ask: "index", id: session.id, root: session.root, kept: session.kept };
  const answer = (memory || addedIndexes.length) && (await run($, question));
  if (!answer) return loaded;
  addedIndexes = answer.added;
  const others = loaded.filter((file) => file.kind !== "memory");
  return withAddedFiles($, memory ? [...others, ...answer.files] : loaded, answer.added);
}

// Scripts get it too. The variable is from the folder's settings, and spares every other session the question.
async function withBase($, files) {
  if (!session?.kept.moved && !(await $.env.get("TRAY_SENTRY_BASE_MEMORY"))) return files;
  const root = await $.session.root();
  const answer = await run($, { ask: "base", root, kept: { launch: root } }).catch(() => null);
  const lacking = (answer?.files ?? []).filter((base) => !files.some((file) => file.path === base.path));
  return lacking.length ? [...files, ...lacking] : files;
}

// By where the path really leads, so that a link among the notes opens nothing else.
async function isAddedNote($, path) {
  const folders = session?.shown?.readable ?? [];
  if (!folders.length || typeof path !== "string") return false;
  const file = await $.fs.stat(path, { resolve: true }).catch(() => null);
  return Boolean(file?.realPath) && liesIn(file.realPath, folders);
}

async function allowNotes($, path, verdict) {
  const isUsersChoice = verdict.rule || verdict.hook || verdict.setting || verdict.plugin;
  if (verdict.decision !== "ask" || isUsersChoice) return verdict;
  return (await isAddedNote($, path)) ? { decision: "allow" } : verdict;
}

export function register(on) {
  on("classic.SessionStart", async ($, e, next) => {
    if (e.source === "fork") return startFork($, e, next);
    if (e.source !== "compact") newFork = undefined;
    await $.env.set("TRAY_SENTRY_PLUGIN", e.session_id);
    if (await load($)) lookAtStart = soon($, () => (session.shown?.signal ? askAndSay($, { ask: "look" }) : catchUp($)));
    return next(e);
  });

  on("session.start", async ($, e, next) => {
    isScript = !e.isInteractive && !APPS.test((await $.env.get("CLAUDE_CODE_ENTRYPOINT")) ?? "");
    if (isScript) return next(e);
    if (!(await load($))) {
      await save($, { kept: { launch: await $.session.root() }, heard: [], turn: "none", can_cd: e.isInteractive });
    }
    listen($);
    lookAtStart = soon($, () => catchUp($));
    await $.command.register({
      name: "home",
      description: "Move this session to its project, or with + add a project's memory",
      argumentHint: "[project | +project]",
    });
    return next(e);
  });

  on("command.run", { command: "home" }, async ($, e) => {
    await catchUp($);
    return { text: (await askInTurn($, { ask: "home", name: e.args })).say ?? UNREACHABLE, isTextDisplayOnly: true };
  });

  on("command.run", { command: "cd" }, async ($, e, next) => {
    const result = await next(e);
    $.clock.after(0, () => catchUp($));
    return result;
  });

  on("prompt.submit", async ($, e, next) => {
    if (!(await load($))) return next(e);
    await lookAtStart;
    // Another conversation or folder must not get what was meant for the last one, so that is waited for in full.
    await ((await isAsBefore($)) ? waitBriefly($, catchUp($)) : catchUp($));
    if (newFork) await waitBriefly($, catchUpWithFork($));
    if (await hasMemoryChanged($)) await askAndSay($, { ask: "look" });
    const givenBefore = new Set(givenTo(undefined));
    const texts = await textsToGive($, undefined, addedIndexes);
    const { tell } = session;
    if (tell) {
      texts.push(tell);
      await save($, { tell: "" });
    }
    if (!texts.length) return next(e);
    const result = await next({ ...e, context: [...(e.context ?? []), ...texts] });
    if (result.drop !== undefined) {
      given.set(MAIN, givenBefore);
      await save($, { tell: session.tell || tell });
    }
    return result;
  });

  on("tool.call", async ($, e, next) => {
    const result = await next(e);
    if (!session || result.deny !== undefined) return result;
    const texts = await textsAfter($, e, result).catch(() => []);
    return texts.length ? { ...result, context: [...(result.context ?? []), ...texts] } : result;
  });

  on("classic.PostToolUse", { tool_name: "Bash" }, async ($, e, next) => {
    shellsFolders.set(e.agent_id ?? MAIN, e.cwd);
    return next(e);
  });

  // Each call that a hook hears costs a little, so this one hears only those that may be about notes.
  on("tool.check", { tool: "Read", input: { file_path: /\.md$/ } }, async ($, e, next) => allowNotes($, e.input.file_path, await next(e)));
  on("tool.check", { tool: "Grep" }, async ($, e, next) => allowNotes($, e.input.path, await next(e)));

  on("session.compact", async ($, e, next) => {
    // A fork's indexes must be on record before the conversation loses them.
    if (await load($)) await waitBriefly($, Promise.all([lookAtStart, newFork && catchUpWithFork($)]));
    const result = await next(e);
    if (e.trigger === "precompute" || result.skip !== undefined) return result;
    given.delete(e.agentId ?? MAIN);
    hasCompacted ||= e.agentId === undefined;
    return result;
  });

  on("prompt.section", { name: "memory" }, async ($, e, next) => {
    const result = await next(e);
    if (!(await load($))) return result;
    const memory = session.shown?.memory;
    if (!memory || !memory.to || result.text?.includes(memory.from) || result.text?.includes(memory.to)) await hear($, "section");
    if (!memory) return session.kept.moved ? { ...result, breakPromptCache: true } : result;
    return { text: memory.to && result.text ? result.text.split(memory.from).join(memory.to) : null, breakPromptCache: true };
  });

  on("prompt.context", async ($, e, next) => {
    const isDuringMove = e.blocks.length === 1 && e.blocks[0].name === "claudeMd";
    if (isDuringMove || !e.instructionFiles) return next(e);
    const instructionFiles = await withBase($, await withMemory($, e.instructionFiles));
    return next(instructionFiles === e.instructionFiles ? e : { ...e, instructionFiles });
  });

  on("turn.start", async ($, e, next) => {
    if (e.agentId === undefined && (await load($))) {
      await $.env.set("TRAY_SENTRY_STOPPED", "");
      await save($, { turn: "running" });
      lookTimer?.cancel();
      if (session.shown?.during_turn) lookDuringTurn($, FIRST_LOOK_MS);
    }
    return next(e);
  });

  on("turn.complete", async ($, e, next) => {
    given.delete(e.agentId ?? MAIN);
    if (e.agentId === undefined && (await load($))) {
      if (e.isAborted) await $.env.set("TRAY_SENTRY_STOPPED", await $.session.id());
      hasCompacted = false;
      for (const folder of unansweredFolders) askedFolders.delete(folder);
      unansweredFolders.clear();
      await save($, { turn: "done" });
      $.clock.after(0, async () => {
        await queue;
        const isWanted = session.shown?.after_turn || isQuestionDue;
        isQuestionDue = false;
        await (isWanted ? askAndSay($, { ask: "after-turn" }) : catchUp($));
      });
    }
    return next(e);
  });

  on("ui.render", { component: "AbovePrompt" }, async ($, e, next) => {
    const row = (await $.state.get(SAVED)).value?.shown?.row;
    if (!row || e.props.hasSurvey) return next(e);
    const { Box, Text, Button } = $.ui.resolve(e);
    const buttons = row.buttons.map(({ label, hotkey, name }) =>
      h(Button, { key: label, label, hotkey, onPress: () => askAndSay($, { ask: "home", name }) }),
    );
    return h(Box, { gap: 1 }, h(Text, { color: "warning" }, row.text), ...buttons, h(Text, { dimColor: true }, row.hint));
  });
}
