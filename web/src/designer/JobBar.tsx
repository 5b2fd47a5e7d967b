import { Braces, CalendarClock, FileCode, History, Keyboard, Play, RotateCcw, SlidersHorizontal, Square, StepForward } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { cancelRun, isGoingOn, launch, resumeRun } from "../api/liveRun";
import { ScheduleDialog } from "../pages/schedules/ScheduleDialog";
import { to, useParameter } from "../shell/addresses";
import { useSession } from "../shell/session";
import { Button, IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Menu } from "../ui/Menu";
import { useAction } from "../ui/toast";
import { PALETTE_SEARCH } from "./canvas/Palette";
import type { Commands } from "./commands";
import { useEditor } from "./editor";
import { save } from "./files/Conflict";
import { FileBar } from "./files/FileBar";
import { RunWithDialog, type Values } from "./form/RunWithDialog";
import { type Command, showKeys, useShortcuts } from "./shortcuts";

const GESTURES = [
  ["Select several", "Shift+drag, or Shift+click"],
  ["Move the selection", "Arrow keys"],
  ["Open a called job", "Double-click"],
  ["Add after the selection", "Enter in the palette"],
];

function Shortcuts({ commands, onClose }: { commands: Command[]; onClose: () => void }) {
  return (
    <Dialog title="Keyboard shortcuts" size="medium" onClose={onClose}>
      <div className="shortcuts">
        {[...commands.map(({ label, keys }) => [label, showKeys(keys)]), ...GESTURES].map(([label, keys]) => (
          <div key={label} className="row">
            <span className="grow">{label}</span>
            <kbd>{keys}</kbd>
          </div>
        ))}
      </div>
    </Dialog>
  );
}

function CommandButton({ command: { label, icon, keys, disabled, run } }: { command: Command & Required<Pick<Command, "icon">> }) {
  return <IconButton label={label} icon={icon} keys={showKeys(keys)} disabled={disabled} onClick={() => run()} />;
}

export function JobBar({ commands }: { commands: Commands }) {
  const { graph, draft, select, showRun, run: live } = useEditor();
  const { environment, may } = useSession();
  const [, navigate] = useLocation();
  const [, setView] = useParameter("view");
  const [popup, setPopup] = useState<ReactNode>();
  const close = () => setPopup(undefined);
  const { path } = graph.job;
  const { run } = live;
  const goesOn = !!run && isGoingOn(run);

  // The server runs files, not drafts.
  const isSaved = async () => !draft || save(draft);
  const start = async (values?: Values) => (await isSaved()) && showRun((await launch({ job: path, environment, ...values })).id);
  const saving = useAction(isSaved);
  const starting = useAction(() => start());
  const resuming = useAction(async (id: number) => (await isSaved()) && showRun((await resumeRun(id)).id));
  const cancelling = useAction(cancelRun);
  const scheduling = useAction(async () => (await isSaved()) && setPopup(<ScheduleDialog file={path} onClose={close} />));

  const all: Command[] = [
    { label: "Save", keys: "Mod+S", whileTyping: true, run: () => saving.mutate() },
    {
      label: "Save and run",
      keys: "Mod+Enter",
      whileTyping: true,
      disabled: !may("runner") || goesOn || starting.isPending,
      run: () => starting.mutate(),
    },
    { label: "Find a component", keys: "/", run: () => document.getElementById(PALETTE_SEARCH)?.focus() },
    ...Object.values(commands),
    { label: "Show these", keys: "?", run: () => setPopup(<Shortcuts commands={all} onClose={close} />) },
  ];
  useShortcuts(all);

  const isDirty = !!draft?.isDirty;
  return (
    <FileBar path={path} readOnly={!draft}>
      {draft && (
        <div className="file-bar-group">
          <CommandButton command={commands.undo} />
          <CommandButton command={commands.redo} />
        </div>
      )}
      <div className="file-bar-group">
        {draft && <CommandButton command={commands.addNote} />}
        {draft && <CommandButton command={commands.layOut} />}
        <CommandButton command={commands.revalidate} />
        <IconButton label="Variables" icon={Braces} onClick={() => select({})} />
        {draft && <IconButton label="Edit as YAML" icon={FileCode} onClick={() => draft.inTurn(() => setView("text"))} />}
      </div>
      {draft && (
        <>
          <Button icon={CalendarClock} onClick={() => scheduling.mutate()}>
            Schedule
          </Button>
          {/* Never disabled: a click on it must first end what is being typed. */}
          <Button title={`Save (${showKeys("Mod+S")})`} busy={saving.isPending} onClick={() => saving.mutate()}>
            Save
          </Button>
        </>
      )}
      {may("runner") && (run?.status === "failed" || run?.status === "cancelled") && (
        <Button
          icon={StepForward}
          title="Go on from the step at which the run stopped"
          busy={resuming.isPending}
          onClick={() => resuming.mutate(run.id)}
        >
          Resume
        </Button>
      )}
      {may("runner") &&
        (goesOn ? (
          <Button kind="danger" icon={Square} busy={cancelling.isPending} onClick={() => cancelling.mutate(run.id)}>
            Cancel
          </Button>
        ) : (
          <Button
            kind="primary"
            icon={Play}
            title={`Save, and run in ${environment} (${showKeys("Mod+Enter")})`}
            busy={starting.isPending}
            onClick={() => starting.mutate()}
          >
            Run
          </Button>
        ))}
      <Menu
        actions={[
          may("runner") && {
            label: "Run with variables",
            icon: SlidersHorizontal,
            disabled: goesOn,
            run: () => setPopup(<RunWithDialog variables={graph.job.variables} onRun={start} onClose={close} />),
          },
          { label: "Past runs", icon: History, run: () => navigate(to.runs({ job: path })) },
          !!draft && { label: "Discard the changes", icon: RotateCcw, disabled: !isDirty, run: () => draft.inTurn(() => draft.discard()) },
          "-",
          { label: "Keyboard shortcuts", icon: Keyboard, keys: "?", run: () => setPopup(<Shortcuts commands={all} onClose={close} />) },
        ]}
      />
      {popup}
    </FileBar>
  );
}
