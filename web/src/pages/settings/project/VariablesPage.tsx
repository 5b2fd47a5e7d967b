import { Braces, PencilLine, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { refreshFiles } from "../../../api/cache";
import { api, call } from "../../../api/client";
import { useSettings } from "../../../api/queries";
import { defaultOf, type Variable, VariableDialog } from "../../../designer/form/VariableDialog";
import { useSession } from "../../../shell/session";
import { Button, IconButton } from "../../../ui/Button";
import { Dialog } from "../../../ui/Dialog";
import { Card, Page } from "../../../ui/Page";
import { Empty, Loaded } from "../../../ui/States";
import { Table } from "../../../ui/Table";
import { PinNotice } from "./PinNotice";

const ROUTE = "/api/v1/environments/{environment}/variables/{name}";

export function VariablesPage() {
  const { environment } = useSession();
  const settings = useSettings();
  const variables = settings.data?.environments.find(({ name }) => name === environment)?.variables ?? [];
  const [popup, setPopup] = useState<ReactNode>();
  const close = () => setPopup(undefined);
  // A dialog goes by the version that it was opened on.
  const params = (name: string, version = settings.data?.version) => ({ path: { environment, name }, header: { "If-Match": version } });
  const remove = (name: string, version?: string) => call(api.DELETE(ROUTE, { params: params(name, version) }));

  const edit = (old?: Variable) => {
    const save = async (body: Variable) => {
      const { version } = await call(api.PUT(ROUTE, { params: params(body.name), body }));
      if (old && old.name !== body.name) await remove(old.name, version);
      await refreshFiles();
    };
    setPopup(<VariableDialog owner="environment" variable={old} taken={variables.map(({ name }) => name)} onSave={save} onClose={close} />);
  };
  const askToRemove = ({ name }: Variable) =>
    setPopup(
      <Dialog title={`Remove ${name}?`} danger submitLabel="Remove" onClose={close} onSubmit={() => remove(name).then(refreshFiles)}>
        <p>Jobs that use it without declaring it will be refused in {environment}.</p>
      </Dialog>,
    );

  const add = (
    <Button kind="primary" icon={Plus} disabled={!settings.data} onClick={() => edit()}>
      New variable
    </Button>
  );
  return (
    <Page title="Variables" about={`Every job that runs in ${environment} can use these.`} actions={add}>
      <PinNotice />
      <Card flush>
        <Loaded query={settings}>
          {() => (
            <Table
              label="Variables"
              rows={variables}
              keyOf={({ name }) => name}
              empty={
                <Empty icon={Braces} title={`${environment} has no variables`}>
                  Give a schema or a bucket one name, and each environment its own value. Passwords belong in secrets.
                </Empty>
              }
              columns={[
                { title: "Name", cell: ({ name }) => <code>{name}</code> },
                { title: "Type", cell: ({ type }) => <span className="muted">{type}</span> },
                { title: "Value", kind: "wide", cell: (variable) => <span title={variable.description}>{defaultOf(variable)}</span> },
                {
                  title: "Actions",
                  kind: "actions",
                  cell: (variable) => (
                    <>
                      <IconButton small icon={PencilLine} label={`Edit ${variable.name}`} onClick={() => edit(variable)} />
                      <IconButton small icon={Trash2} label={`Remove ${variable.name}`} onClick={() => askToRemove(variable)} />
                    </>
                  ),
                },
              ]}
            />
          )}
        </Loaded>
      </Card>
      {popup}
    </Page>
  );
}
