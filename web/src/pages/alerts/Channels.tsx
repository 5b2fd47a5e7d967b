import { BellOff, Mail, Send } from "lucide-react";
import { useState } from "react";
import { type Api, api, call } from "../../api/client";
import { useSettings } from "../../api/queries";
import { useSession } from "../../shell/session";
import { Badge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { count, sentence } from "../../ui/format";
import { Card } from "../../ui/Page";
import { Empty } from "../../ui/States";
import { Table } from "../../ui/Table";
import { useAction } from "../../ui/toast";
import { RecipientsDialog, recipientsIn } from "./RecipientsDialog";

/** Who is told of alerts, and whether that works. */
export function Channels({ channels }: { channels: Api<"AlertChannel">[] }) {
  const { may } = useSession();
  const settings = useSettings(may("editor")).data;
  const [addressing, setAddressing] = useState(false);
  const test = useAction(() => call(api.POST("/api/v1/alerts/test")));
  const testOf = (name: string) => test.data?.channels.find(({ channel }) => channel === name);
  const actions = may("editor") && (
    <>
      <Button small icon={Mail} disabled={!settings} onClick={() => setAddressing(true)}>
        Choose recipients
      </Button>
      <Button small icon={Send} disabled={channels.length === 0} busy={test.isPending} onClick={() => test.mutate()}>
        Send a test
      </Button>
    </>
  );
  return (
    <Card title="Channels" actions={actions} flush>
      <Table
        label="Channels"
        rows={channels}
        keyOf={({ name }) => name}
        empty={
          <Empty icon={BellOff} title="No one is told of alerts">
            They are only listed here. They can go out by mail, and to the webhooks under alerts in millrace.yaml.
          </Empty>
        }
        columns={[
          { title: "Channel", cell: ({ name }) => sentence(`${name} `) },
          {
            title: "Details",
            kind: "wide",
            cell: ({ name, error }) => (
              <>
                {name === "mail" && settings && <div className="prose muted">{recipientsIn(settings).join(", ")}</div>}
                <div className="prose bad">{testOf(name)?.message ?? error}</div>
              </>
            ),
          },
          {
            title: "State",
            cell: ({ name, error, waiting }) => (
              <div className="row">
                {error && <Badge tone="bad">Failing</Badge>}
                <span className="muted">{waiting > 0 ? `${count(waiting, "alert")} waiting` : "Nothing waiting"}</span>
                {testOf(name)?.status === "success" && <Badge tone="good">Test sent</Badge>}
                {testOf(name)?.status === "failed" && <Badge tone="bad">Test failed</Badge>}
              </div>
            ),
          },
        ]}
      />
      {addressing && settings && <RecipientsDialog settings={settings} onClose={() => setAddressing(false)} />}
    </Card>
  );
}
