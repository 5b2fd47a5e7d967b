import { useQuery } from "@tanstack/react-query";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { type Api, api, call } from "../../../api/client";
import { ROLES, type Role, useSession } from "../../../shell/session";
import { Badge } from "../../../ui/Badge";
import { Button } from "../../../ui/Button";
import { Code } from "../../../ui/Code";
import { Dialog } from "../../../ui/Dialog";
import { Field, Input, type Option, Select } from "../../../ui/Field";
import { Card, Page } from "../../../ui/Page";
import { Empty, Loaded } from "../../../ui/States";
import { Table } from "../../../ui/Table";
import { Ago } from "../../../ui/Time";
import { ROLE_TITLES, RoleField } from "./fields";
import { refresh, useUsers } from "./queries";
import { ShownOnce } from "./ShownOnce";

const NEVER = <span className="muted">Never</span>;

function Expiry({ time }: { time: string | undefined }) {
  if (!time) return NEVER;
  return Date.parse(time) < Date.now() ? <Badge tone="warn">Expired</Badge> : <Ago time={time} />;
}

export function TokensPage() {
  const { may } = useSession();
  const tokens = useQuery({ queryKey: ["tokens"], queryFn: () => call(api.GET("/api/v1/tokens")) });
  const [adding, setAdding] = useState(false);
  const [issued, setIssued] = useState<Api<"IssuedToken">>();
  const [revoking, setRevoking] = useState<Api<"Token">>();
  const revoke = async (id: number) => {
    await call(api.DELETE("/api/v1/tokens/{id}", { params: { path: { id } } }));
    await refresh("tokens");
  };
  return (
    <Page
      title="Tokens"
      about={`${may("admin") ? "Everyone's" : "Your"} tokens, with which scripts and other tools call the API.`}
      actions={
        <Button kind="primary" icon={Plus} onClick={() => setAdding(true)}>
          New token
        </Button>
      }
    >
      <Loaded query={tokens}>
        {({ tokens }) => (
          <Card flush>
            <Table
              label="Tokens"
              rows={tokens}
              keyOf={({ id }) => id}
              empty={<Empty icon={KeyRound} title="No tokens yet" />}
              columns={[
                { title: "Name", kind: "wide", cell: ({ name }) => <span title={name}>{name}</span> },
                may("admin") && { title: "Owner", cell: ({ user }) => user },
                { title: "Role", cell: ({ role }) => ROLE_TITLES[role] },
                { title: "Made", cell: ({ created }) => <Ago time={created} /> },
                { title: "Last used", cell: ({ lastUsed }) => (lastUsed ? <Ago time={lastUsed} /> : NEVER) },
                { title: "Expires", cell: ({ expires }) => <Expiry time={expires} /> },
                {
                  title: "Actions",
                  kind: "actions",
                  cell: (token) => (
                    <Button small aria-label={`Revoke ${token.name}`} onClick={() => setRevoking(token)}>
                      Revoke
                    </Button>
                  ),
                },
              ]}
            />
          </Card>
        )}
      </Loaded>
      {adding && <NewTokenDialog onClose={() => setAdding(false)} onIssued={setIssued} />}
      {issued && !adding && (
        <ShownOnce title={`Token ${issued.name}`} label="Token" secret={issued.token} onClose={() => setIssued(undefined)}>
          <div className="stack tight">
            <h3>To try it</h3>
            <Code label="Command">{`curl -H "Authorization: Bearer $TOKEN" ${location.origin}/api/v1/me`}</Code>
          </div>
        </ShownOnce>
      )}
      {revoking && (
        <Dialog
          title="Revoke this token?"
          danger
          submitLabel="Revoke"
          onClose={() => setRevoking(undefined)}
          onSubmit={() => revoke(revoking.id)}
        >
          <p className="prose">
            Whatever uses <strong>{revoking.name}</strong> is refused from now on.
          </p>
        </Dialog>
      )}
    </Page>
  );
}

const LIFETIMES: Option[] = [
  ["7", "In 7 days"],
  ["30", "In 30 days"],
  ["90", "In 90 days"],
  ["365", "In a year"],
  ["", "Never"],
];

function NewTokenDialog({ onClose, onIssued }: { onClose: () => void; onIssued: (token: Api<"IssuedToken">) => void }) {
  const { me, may } = useSession();
  const users = useUsers(may("admin")).data?.users;
  const [name, setName] = useState("");
  const [user, setUser] = useState(me.name);
  const [wanted, setWanted] = useState<Role>("viewer");
  const [days, setDays] = useState("90");
  const highest = (users?.find((one) => one.name === user) ?? me).role;
  const role = ROLES.indexOf(wanted) > ROLES.indexOf(highest) ? highest : wanted;
  const create = async () => {
    const expires = days ? new Date(Date.now() + Number(days) * 86_400_000).toISOString() : undefined;
    const issued = await call(api.POST("/api/v1/tokens", { body: { name: name.trim(), user, role, expires } }));
    onIssued(issued);
    await refresh("tokens");
  };
  return (
    <Dialog title="New token" submitLabel="Make the token" onClose={onClose} onSubmit={create}>
      <Field label="Name" hint="What it is for, such as airflow.">
        <Input required value={name} onChange={setName} />
      </Field>
      {may("admin") && (
        <Field label="Owner">
          <Select options={users?.map((one) => one.name) ?? []} value={user} onChange={setUser} />
        </Field>
      )}
      <RoleField value={role} highest={highest} onChange={setWanted} />
      <Field label="Expires">
        <Select options={LIFETIMES} value={days} onChange={setDays} />
      </Field>
    </Dialog>
  );
}
