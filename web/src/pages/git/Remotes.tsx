import { Cloud, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { refreshFiles } from "../../api/cache";
import { api, call } from "../../api/client";
import { useSecrets } from "../../api/queries";
import { useSession } from "../../shell/session";
import { Badge } from "../../ui/Badge";
import { Button, IconButton } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Card } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { Table } from "../../ui/Table";
import { useRemotes } from "./queries";
import { RemoteDialog } from "./RemoteDialog";
import { type Remote, secretsOf } from "./remoteLogin";

function Login({ remote }: { remote: Remote }) {
  const { environment } = useSession();
  const stored = useSecrets(environment).data?.secrets.map(({ name }) => name);
  const missing = secretsOf(remote).filter((name) => stored && !stored.includes(name));
  return (
    <span className="row">
      <span title={secretsOf(remote).join(", ")}>{remote.keySecret ? "SSH key" : remote.tokenSecret ? "Token" : "None"}</span>
      {missing.length > 0 && (
        <Badge tone="warn" title={`Edit the remote to store ${missing.join(" and ")}, unless a variable or a vault gives that.`}>
          Not stored in {environment}
        </Badge>
      )}
    </span>
  );
}

function RemoveDialog({ remote, onClose }: { remote: Remote; onClose: () => void }) {
  const { name = "" } = remote;
  const remove = () => call(api.DELETE("/api/v1/git/remotes/{name}", { params: { path: { name } } })).then(refreshFiles);
  return (
    <Dialog title={`Remove the remote ${name}?`} danger submitLabel="Remove" onSubmit={remove} onClose={onClose}>
      <p>The branches that were fetched from it go too, so an environment that is pinned to one cannot run. Nothing changes at the host.</p>
      {secretsOf(remote).length > 0 && <p className="prose">These secrets stay until you delete them: {secretsOf(remote).join(", ")}.</p>}
    </Dialog>
  );
}

export function Remotes() {
  const query = useRemotes();
  const [editing, setEditing] = useState<{ remote?: Remote }>();
  const [removing, setRemoving] = useState<Remote>();
  const add = (
    <Button small icon={Plus} onClick={() => setEditing({})}>
      Add a remote
    </Button>
  );
  return (
    <Card title="Remotes" actions={add} flush>
      <Loaded query={query}>
        {({ remotes }) => (
          <Table
            label="Remotes"
            rows={remotes}
            keyOf={({ name = "" }) => name}
            empty={
              <Empty icon={Cloud} title="No remotes yet">
                Add a repository at GitHub, GitLab or another host, to push to and pull from.
              </Empty>
            }
            columns={[
              { title: "Name", cell: ({ name }) => name },
              { title: "URL", kind: "wide", cell: ({ url }) => <code title={url}>{url}</code> },
              { title: "Login", cell: (remote) => <Login remote={remote} /> },
              {
                title: "Actions",
                kind: "actions",
                cell: (remote) => (
                  <>
                    <Button small onClick={() => setEditing({ remote })}>
                      Edit
                    </Button>
                    <IconButton icon={Trash2} label={`Remove ${remote.name}`} small onClick={() => setRemoving(remote)} />
                  </>
                ),
              },
            ]}
          />
        )}
      </Loaded>
      {editing && <RemoteDialog remote={editing.remote} isFirst={query.data?.remotes.length === 0} onClose={() => setEditing(undefined)} />}
      {removing && <RemoveDialog remote={removing} onClose={() => setRemoving(undefined)} />}
    </Card>
  );
}
