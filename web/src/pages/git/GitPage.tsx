import "./GitPage.css";
import { GitBranch } from "lucide-react";
import { useState } from "react";
import { refreshFiles } from "../../api/cache";
import { api, call } from "../../api/client";
import { useSession } from "../../shell/session";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Input } from "../../ui/Field";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded, NeedsRole } from "../../ui/States";
import { useStatus } from "./queries";
import { Repository } from "./Repository";

function NoRepository() {
  const [isStarting, setStarting] = useState(false);
  const [branch, setBranch] = useState("main");
  const start = () => call(api.POST("/api/v1/git/init", { body: { branch: branch.trim() } })).then(refreshFiles);
  const action = (
    <Button kind="primary" onClick={() => setStarting(true)}>
      Start a repository
    </Button>
  );
  return (
    <Card flush>
      <Empty icon={GitBranch} title="This project is not in Git" action={action}>
        A repository keeps each version of your jobs and syncs, and lets you share them through a host such as GitHub or GitLab.
      </Empty>
      {isStarting && (
        <Dialog title="Start a repository" submitLabel="Start" onSubmit={start} onClose={() => setStarting(false)}>
          <Field label="First branch">
            <Input required value={branch} onChange={setBranch} />
          </Field>
          <p className="muted">This commits nothing yet. Stored secrets and the history of runs always stay out of Git.</p>
        </Dialog>
      )}
    </Card>
  );
}

function ForEditors() {
  const status = useStatus();
  if (status.data?.repository) return <Repository status={status.data} error={status.error} />;
  return (
    <Page title="Git" fill>
      <Loaded query={status}>{() => <NoRepository />}</Loaded>
    </Page>
  );
}

export function GitPage() {
  if (useSession().may("editor")) return <ForEditors />;
  return (
    <Page title="Git">
      <NeedsRole least="editor" />
    </Page>
  );
}
