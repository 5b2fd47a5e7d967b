import { KeyRound, Link as LinkIcon, Plus, Shield, Trash2 } from "lucide-react";
import { useState } from "react";
import { queryClient, SESSION } from "../../../api/cache";
import { type Api, api, call } from "../../../api/client";
import { type Role, useSession } from "../../../shell/session";
import { Badge } from "../../../ui/Badge";
import { Button } from "../../../ui/Button";
import { Dialog } from "../../../ui/Dialog";
import { Field, Input } from "../../../ui/Field";
import { dateTime } from "../../../ui/format";
import { Menu } from "../../../ui/Menu";
import { Notice } from "../../../ui/Notice";
import { Card, Page } from "../../../ui/Page";
import { Loaded } from "../../../ui/States";
import { Table } from "../../../ui/Table";
import { Ago } from "../../../ui/Time";
import { toast, useAction } from "../../../ui/toast";
import { NewPasswordField, ROLE_TITLES, RoleField } from "./fields";
import { refresh, useUsers } from "./queries";
import { ShownOnce } from "./ShownOnce";

type User = Api<"User">;

interface Props {
  user: User;
  onClose: () => void;
}

const pathOf = ({ name }: User) => ({ path: { name } });

export function UsersPage() {
  const { me } = useSession();
  const users = useUsers();
  const [adding, setAdding] = useState(false);
  const [open, setOpen] = useState<{ Form: (props: Props) => React.ReactNode; user: User }>();
  const link = useAction((user: User) => call(api.POST("/api/v1/users/{name}/link", { params: pathOf(user) })));
  const actions = (user: User) => {
    const isOther = user.name !== me.name;
    return (
      <Menu
        label={`More for ${user.name}`}
        actions={[
          { label: "Change the role", icon: Shield, run: () => setOpen({ Form: RoleDialog, user }) },
          isOther && !user.issuer && { label: "Set a password", icon: KeyRound, run: () => setOpen({ Form: PasswordDialog, user }) },
          { label: "Make a sign-in link", icon: LinkIcon, run: () => link.mutate(user) },
          "-",
          isOther && { label: "Remove", icon: Trash2, danger: true, run: () => setOpen({ Form: RemoveDialog, user }) },
        ]}
      />
    );
  };
  return (
    <Page
      title="Users"
      about="A role holds in all environments."
      actions={
        <Button kind="primary" icon={Plus} onClick={() => setAdding(true)}>
          Add a user
        </Button>
      }
    >
      <Loaded query={users}>
        {({ users }) => (
          <Card flush>
            <Table
              label="Users"
              rows={users}
              keyOf={({ name }) => name}
              columns={[
                {
                  title: "Name",
                  kind: "wide",
                  cell: ({ name, email }) => (
                    <div className="row">
                      <span className="truncate">{name}</span>
                      {name === me.name && <Badge>You</Badge>}
                      {email !== name && <span className="truncate muted">{email}</span>}
                    </div>
                  ),
                },
                { title: "Role", cell: ({ role }) => ROLE_TITLES[role] },
                { title: "Signs in by", cell: ({ issuer }) => <span title={issuer}>{issuer ? "Single sign-on" : "Password"}</span> },
                { title: "Added", cell: ({ created }) => <Ago time={created} /> },
                { title: "Actions", kind: "actions", cell: actions },
              ]}
            />
          </Card>
        )}
      </Loaded>
      {adding && <AddDialog onClose={() => setAdding(false)} />}
      {open && <open.Form user={open.user} onClose={() => setOpen(undefined)} />}
      {link.data && (
        <ShownOnce title={`Sign-in link for ${link.variables.name}`} label="Link" secret={link.data.url} onClose={link.reset}>
          <p>Whoever opens it first is signed in as this user. It works until {dateTime(link.data.expires)}.</p>
        </ShownOnce>
      )}
    </Page>
  );
}

function AddDialog({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const [role, setRole] = useState<Role>("viewer");
  const add = async () => {
    await call(api.POST("/api/v1/users", { body: { name: name.trim(), password, role } }));
    await refresh("users");
  };
  return (
    <Dialog title="Add a user" submitLabel="Add" onClose={onClose} onSubmit={add}>
      <Field label="Name">
        <Input required value={name} onChange={setName} />
      </Field>
      <NewPasswordField label="Password" value={password} onChange={setPassword} />
      <RoleField value={role} onChange={setRole} />
    </Dialog>
  );
}

function RoleDialog({ user, onClose }: Props) {
  const isSelf = useSession().me.name === user.name;
  const [role, setRole] = useState(user.role);
  const save = async () => {
    await call(api.PATCH("/api/v1/users/{name}", { params: pathOf(user), body: { role } }));
    await (isSelf ? queryClient.invalidateQueries({ queryKey: SESSION }) : refresh("users"));
  };
  return (
    <Dialog title={`Role of ${user.name}`} onClose={onClose} onSubmit={save}>
      <RoleField value={role} onChange={setRole} />
      {isSelf && role !== "admin" && <Notice tone="warn">You lose this page, and only another admin can give the role back.</Notice>}
      {user.issuer && <Notice>If roles come from your sign-on provider, its role replaces this one at the next sign-in.</Notice>}
    </Dialog>
  );
}

function PasswordDialog({ user, onClose }: Props) {
  const [password, setPassword] = useState("");
  const save = async () => {
    await call(api.PATCH("/api/v1/users/{name}", { params: pathOf(user), body: { password } }));
    toast(`${user.name} has a new password.`);
  };
  return (
    <Dialog title={`Password of ${user.name}`} onClose={onClose} onSubmit={save}>
      <NewPasswordField label="New password" value={password} onChange={setPassword} />
      <p className="muted">This signs them out everywhere. Their tokens keep working.</p>
    </Dialog>
  );
}

function RemoveDialog({ user, onClose }: Props) {
  const remove = async () => {
    await call(api.DELETE("/api/v1/users/{name}", { params: pathOf(user) }));
    await refresh("users");
  };
  return (
    <Dialog title={`Remove ${user.name}?`} danger submitLabel="Remove" onClose={onClose} onSubmit={remove}>
      <p>They are signed out, and their tokens stop working.</p>
      {user.issuer && <p>Remove them at your sign-on provider too, or they can sign in again.</p>}
    </Dialog>
  );
}
