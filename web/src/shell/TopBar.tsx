import { CircleUser, GitCommitHorizontal, KeyRound, LogOut, Moon, Sun, SunMoon, TriangleAlert, Unplug } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { api, call } from "../api/client";
import { Badge } from "../ui/Badge";
import { Button, IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Select } from "../ui/Field";
import { count } from "../ui/format";
import { Menu } from "../ui/Menu";
import { Notice } from "../ui/Notice";
import { useAction } from "../ui/toast";
import { to } from "./addresses";
import { useSession } from "./session";
import { setTheme } from "./theme";

/** The files that the server could not load. */
function BrokenFiles() {
  const { problems } = useSession().project;
  const [open, setOpen] = useState(false);
  if (problems.length === 0) return null;
  return (
    <>
      <Button kind="danger" small icon={TriangleAlert} onClick={() => setOpen(true)}>
        {count(problems.length, "broken file")}
      </Button>
      {open && (
        <Dialog title="Files that the server cannot use" size="medium" onClose={() => setOpen(false)}>
          {problems.map(({ file, environment, message, lastGood }) => (
            <Notice key={`${environment} ${file}`} tone="bad">
              <Link href={to.design(file)} onClick={() => setOpen(false)}>
                {file}
              </Link>
              {lastGood && " (its last good version is in use)"}
              <p>{message}</p>
            </Notice>
          ))}
        </Dialog>
      )}
    </>
  );
}

export function TopBar({ onEnvironment, unreachable }: { onEnvironment: (name: string) => void; unreachable: boolean }) {
  const { me, project, environment, pinned } = useSession();
  const [, navigate] = useLocation();
  // Loading the page anew leaves nothing of this user in memory.
  const signOut = useAction(() => call(api.POST("/api/v1/logout")).then(() => location.assign("/")));
  return (
    <header className="top-bar row">
      <strong className="truncate">{project.name}</strong>
      <span className="top-bar-slash">/</span>
      <Select
        aria-label="Environment"
        title="Environment"
        options={project.environments.map(({ name }) => name)}
        value={environment}
        onChange={onEnvironment}
      />
      {pinned && (
        <Badge icon={GitCommitHorizontal} title="This environment runs a commit, and not the files as they are now">
          Pinned to {pinned.slice(0, 7)}
        </Badge>
      )}
      <span className="grow" />
      {unreachable && (
        <Badge tone="bad" icon={Unplug}>
          The server cannot be reached
        </Badge>
      )}
      <BrokenFiles />
      <Menu
        trigger={<IconButton icon={SunMoon} label="Theme" />}
        actions={[
          { label: "Light", icon: Sun, run: () => setTheme("light") },
          { label: "Dark", icon: Moon, run: () => setTheme("dark") },
          { label: "As the system", icon: SunMoon, run: () => setTheme(undefined) },
        ]}
      />
      <Menu
        trigger={
          <Button kind="quiet" icon={CircleUser} title={`Signed in as ${me.role}`}>
            {me.name}
          </Button>
        }
        actions={[
          { label: "Your account", icon: KeyRound, run: () => navigate("/settings/account") },
          { label: "Sign out", icon: LogOut, run: signOut.mutate },
        ]}
      />
    </header>
  );
}
