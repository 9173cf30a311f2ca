// Written by `unturn install`, which replaces any edits.
// opencode's terminal plugin, which adds the chat commands. The types describe only what it uses.
import { commands, failure, runCommand } from "./bridge.ts";
import type { Chat, Point } from "./bridge.ts";
import { callWithSession } from "./opencode-session.ts";
import type { Message, Session, SessionInfo } from "./opencode-session.ts";

const DIALOG_FRAME_ROWS = 10;

interface Command {
  title: string;
  value: string;
  slash: { name: string };
  onSelect(): void;
}

interface Choice {
  title: string;
  value: string;
}

interface KeyPress {
  name: string;
  shift: boolean;
  ctrl: boolean;
  meta: boolean;
  preventDefault(): void;
  stopPropagation(): void;
}

interface Api {
  command: { register(list: () => Command[]): void };
  state: { path: { directory: string }; session: { status(id: string): { type: string } | undefined } };
  route: {
    current: { name: string; params?: { sessionID?: string } };
    navigate(name: string, params?: { sessionID: string }): void;
  };
  client: {
    session: {
      get(request: { sessionID: string }): Promise<{ data?: SessionInfo }>;
      messages(request: { sessionID: string }): Promise<{ data?: Message[] }>;
      fork(request: { sessionID: string; messageID?: string }): Promise<{ data?: SessionInfo }>;
      delete(request: { sessionID: string }): Promise<unknown>;
    };
  };
  ui: {
    dialog: {
      open: boolean;
      replace(render: () => unknown, onClose: () => void): void;
      setSize(size: "xlarge"): void;
      clear(): void;
    };
    DialogAlert(props: { title: string; message: string; onConfirm(): void }): unknown;
    DialogPrompt(props: { title: string; onConfirm(text: string): void }): unknown;
    DialogSelect(props: { title: string; options: Choice[]; onSelect(choice: Choice): void }): unknown;
  };
  renderer: {
    height: number;
    currentFocusedRenderable?: { plainText?: string; setText?(text: string): void };
    keyInput: {
      prependListener(name: "keypress", listener: (key: KeyPress) => void): void;
      off(name: "keypress", listener: (key: KeyPress) => void): void;
    };
  };
  lifecycle: { onDispose(work: () => void): void };
}

/** Resolves to what `render` passes on, or to nothing when the dialog is dismissed. */
function dialog(api: Api, render: (done: (value: string) => void) => unknown): Promise<string | undefined> {
  return new Promise((resolve) => {
    const done = (value: string): void => {
      resolve(value);
      api.ui.dialog.clear();
    };
    api.ui.dialog.replace(() => render(done), () => resolve(undefined));
    api.ui.dialog.setSize("xlarge");
  });
}

/** A dialog starts a quarter of the way down and cannot scroll, so long text comes in pages. */
async function show(api: Api, text: string): Promise<void> {
  const lines = text.split("\n");
  const rows = Math.max(5, Math.floor(api.renderer.height * 0.75) - DIALOG_FRAME_ROWS);
  const pages = Math.ceil(lines.length / rows);
  for (let page = 0; page < pages; page++) {
    const title = pages > 1 ? `unturn (${page + 1}/${pages}; enter goes on)` : "unturn";
    const message = lines.slice(page * rows, (page + 1) * rows).join("\n");
    const answer = await dialog(api, (done) => api.ui.DialogAlert({ title, message, onConfirm: () => done("") }));
    if (answer === undefined) break;
  }
}

async function load(api: Api, sessionID: string): Promise<Session | undefined> {
  const info = (await api.client.session.get({ sessionID })).data;
  const messages = (await api.client.session.messages({ sessionID })).data;
  return info && messages && { info, messages };
}

/** An anchor is "after:" and the last message to keep. A fork keeps all before the message it is given. */
async function forkAt(api: Api, { session, anchor }: Point): Promise<string | undefined> {
  const ids = (await load(api, session))?.messages.map((message) => message.info.id);
  if (!ids) return undefined;
  if (anchor === null) return session;
  const last = anchor.slice("after:".length);
  if (!anchor.startsWith("after:") || (last && !ids.includes(last))) return undefined;
  return (await api.client.session.fork({ sessionID: session, messageID: ids[ids.indexOf(last) + 1] })).data?.id;
}

function chatIn(api: Api, session: Session | undefined): Chat {
  const id = session?.info.id;
  const ctx = { directory: session?.info.directory ?? api.state.path.directory, session: id };
  let fork: string | undefined;
  return {
    hasPicker: true,
    send: (chat) => callWithSession(session, { chat, ctx }),
    show: (text) => show(api, text),
    pick: (title, labels) =>
      dialog(api, (done) =>
        api.ui.DialogSelect({
          title,
          options: labels.map((label) => ({ title: label, value: label })),
          onSelect: (choice) => done(choice.value),
        }),
      ),
    input: (title) => dialog(api, (onConfirm) => api.ui.DialogPrompt({ title, onConfirm })),
    move: async (to) => {
      const sessionID = await forkAt(api, to);
      if (sessionID) api.route.navigate("session", { sessionID });
      if (sessionID !== to.session) fork = sessionID;
      return sessionID;
    },
    moveBack: async () => {
      if (id) api.route.navigate("session", { sessionID: id });
      else api.route.navigate("home");
      if (fork) await api.client.session.delete({ sessionID: fork });
    },
  };
}

async function run(api: Api, line: string): Promise<void> {
  const id = api.route.current.params?.sessionID;
  try {
    if (id && (api.state.session.status(id)?.type ?? "idle") !== "idle")
      await show(api, "Wait for the reply to finish, or interrupt it, and try again.");
    else await runCommand(chatIn(api, id ? await load(api, id) : undefined), line);
  } catch (cause) {
    await show(api, failure(cause).warning ?? "");
  }
}

/** opencode gives a plugin's commands no arguments, and would send "/rollback 3" to the model. */
function catchArguments(api: Api): void {
  const withArguments = new RegExp(`^/(${Object.keys(commands).join("|")}) `);
  const listener = (key: KeyPress): void => {
    const editor = api.renderer.currentFocusedRenderable;
    if (key.name !== "return" || key.shift || key.ctrl || key.meta || api.ui.dialog.open) return;
    const line = editor?.plainText ?? "";
    if (!withArguments.test(line)) return;
    key.preventDefault();
    key.stopPropagation();
    editor?.setText?.("");
    void run(api, line.trim());
  };
  api.renderer.keyInput.prependListener("keypress", listener);
  api.lifecycle.onDispose(() => api.renderer.keyInput.off("keypress", listener));
}

export default {
  id: "unturn",
  tui: async (api: Api): Promise<void> => {
    api.command.register(() =>
      Object.entries(commands).map(([name, title]) => ({
        title,
        value: `unturn.${name}`,
        slash: { name },
        onSelect: () => void run(api, `/${name}`),
      })),
    );
    catchArguments(api);
  },
};
