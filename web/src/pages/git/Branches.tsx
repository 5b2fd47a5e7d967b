import { GitBranch, Plus } from "lucide-react";
import { useState } from "react";
import { refreshFiles } from "../../api/cache";
import { type Api, api, call } from "../../api/client";
import { Badge } from "../../ui/Badge";
import { Button, LinkButton } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Checkbox, Field, Input, Select } from "../../ui/Field";
import { messageOf } from "../../ui/format";
import { Card } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { Table } from "../../ui/Table";
import { toast } from "../../ui/toast";
import { fullName, type Status, shortId, useBranches } from "./queries";

type Branch = Api<"Branch">;

const SHARED = "The files change for everyone on this server, and for the next runs of each environment that is not pinned.";

async function switchTo(branch: string): Promise<void> {
  await call(api.POST("/api/v1/git/switch", { body: { branch } }));
  toast(`Switched to ${branch}`);
  await refreshFiles();
}

function NewBranchDialog({ status, branches, onClose }: { status: Status; branches: Branch[]; onClose: () => void }) {
  const [name, setName] = useState("");
  const [from, setFrom] = useState("");
  const [switches, setSwitches] = useState(true);
  const create = async () => {
    const branch = name.trim();
    await call(api.POST("/api/v1/git/branches", { body: { name: branch, from: from || undefined } }));
    // The branch exists now, so trying this form again could only fail.
    if (switches) await switchTo(branch).catch((error) => toast(`Created ${branch}, but did not switch. ${messageOf(error)}`, "bad"));
    await refreshFiles();
  };
  const others = branches.filter(({ current }) => !current).map(fullName);
  return (
    <Dialog title="New branch" submitLabel="Create" onSubmit={create} onClose={onClose}>
      <Field label="Name">
        <Input required value={name} onChange={setName} />
      </Field>
      <Field label="Start from">
        <Select options={[["", status.branch ?? "What is checked out"], ...others]} value={from} onChange={setFrom} />
      </Field>
      <Checkbox value={switches} onChange={setSwitches}>
        Switch to it
      </Checkbox>
      {switches && from && <p className="muted">{SHARED}</p>}
    </Dialog>
  );
}

export function Branches({ status }: { status: Status }) {
  const query = useBranches();
  const [isCreating, setCreating] = useState(false);
  const [target, setTarget] = useState<string>();
  const branches = query.data?.branches ?? [];
  // The server goes by the bare name, and takes the first branch that has it.
  const canSwitch = (branch: Branch) => !branch.current && branches.find(({ name }) => name === branch.name) === branch;
  const add = (
    <Button small icon={Plus} disabled={!status.commit} onClick={() => setCreating(true)}>
      New branch
    </Button>
  );
  return (
    <Card title="Branches" actions={add} flush>
      <Loaded query={query}>
        {() => (
          <Table
            label="Branches"
            rows={branches}
            keyOf={({ remote, name }) => `${remote} ${name}`}
            empty={
              <Empty icon={GitBranch} title="No branches yet">
                The first commit makes {status.branch}.
              </Empty>
            }
            columns={[
              {
                title: "Name",
                kind: "wide",
                cell: ({ name, current }) => (
                  <span className="row">
                    <span className="truncate" title={name}>
                      {name}
                    </span>
                    {current && <Badge tone="info">Current</Badge>}
                  </span>
                ),
              },
              { title: "Where", cell: ({ remote }) => (remote ? `At ${remote}` : "Here") },
              { title: "Last commit", cell: ({ commit }) => <code>{shortId(commit)}</code> },
              {
                title: "Actions",
                kind: "actions",
                cell: (branch) => (
                  <>
                    {canSwitch(branch) && (
                      <Button small onClick={() => setTarget(branch.name)}>
                        Switch
                      </Button>
                    )}
                    <LinkButton
                      kind="quiet"
                      small
                      href={`/git?tab=history${branch.current ? "" : `&branch=${encodeURIComponent(fullName(branch))}`}`}
                    >
                      History
                    </LinkButton>
                  </>
                ),
              },
            ]}
          />
        )}
      </Loaded>
      {isCreating && <NewBranchDialog status={status} branches={branches} onClose={() => setCreating(false)} />}
      {target && (
        <Dialog title={`Switch to ${target}?`} submitLabel="Switch" onSubmit={() => switchTo(target)} onClose={() => setTarget(undefined)}>
          <p>{SHARED}</p>
          {status.changes.length > 0 && <p>Changes that are not committed come along. If one would be lost, nothing is switched.</p>}
        </Dialog>
      )}
    </Card>
  );
}
