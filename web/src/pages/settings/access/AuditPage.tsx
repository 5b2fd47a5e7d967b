import "./access.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { Link } from "wouter";
import { api, call } from "../../../api/client";
import { POLL_MS } from "../../../api/queries";
import { Badge } from "../../../ui/Badge";
import { Select } from "../../../ui/Field";
import { dateTime } from "../../../ui/format";
import { Card, Page } from "../../../ui/Page";
import { Pager, useFilter, usePaging } from "../../../ui/Pager";
import { SearchFilter } from "../../../ui/SearchFilter";
import { Empty, Loaded } from "../../../ui/States";
import { Table } from "../../../ui/Table";
import { keyIn } from "../../runs/filter";
import { useUsers } from "./queries";

const OUTCOMES = { done: "Done", failed: "Failed", refused: "Refused" };
const TONES = { done: "plain", failed: "warn", refused: "bad" } as const;

export function AuditPage() {
  const [user] = useFilter("user");
  const [action] = useFilter("action");
  const [outcome, setOutcome] = useFilter("outcome");
  const query = { user: user || undefined, action: action || undefined, outcome: keyIn(OUTCOMES, outcome), before: usePaging().before };
  const page = useQuery({
    queryKey: ["audit", query],
    queryFn: () => call(api.GET("/api/v1/audit", { params: { query } })),
    refetchInterval: 5 * POLL_MS,
    placeholderData: keepPreviousData,
  });
  const users = useUsers().data?.users.map(({ name }) => name) ?? [];
  const actions = [...new Set(page.data?.entries.map((entry) => entry.action))].sort();
  return (
    <Page title="Audit log" about="Each change that someone asked for, each sign-in and each refusal.">
      <search className="row wrap">
        <SearchFilter name="user" label="User" suggestions={users} />
        <SearchFilter name="action" label="Action" suggestions={actions} />
        <Select aria-label="Outcome" options={[["", "Any outcome"], ...Object.entries(OUTCOMES)]} value={outcome} onChange={setOutcome} />
        {(user || action || outcome) && <Link href="/settings/audit">Clear filters</Link>}
      </search>
      <Loaded query={page}>
        {({ entries, next }) => (
          <>
            <Card flush>
              <Table
                label="Audit log"
                rows={entries}
                keyOf={({ id }) => id}
                empty={<Empty icon={SearchX} title="No entry matches" />}
                columns={[
                  { title: "Time", cell: ({ at }) => dateTime(at) },
                  {
                    title: "User",
                    cell: ({ user, via, address }) => (
                      <div className="audit-user" title={[user, via, address].filter(Boolean).join(", ")}>
                        <div className="truncate">{user || "–"}</div>
                        <div className="truncate muted small">{[via, address].filter(Boolean).join(", ")}</div>
                      </div>
                    ),
                  },
                  { title: "Action", cell: ({ action }) => action },
                  {
                    title: "Details",
                    kind: "wide",
                    cell: ({ target, detail }) => (
                      <>
                        <div className="prose mono">{target.replace(/^\/api\/v1/, "")}</div>
                        <div className="prose muted small audit-detail">{detail}</div>
                      </>
                    ),
                  },
                  { title: "Outcome", cell: ({ outcome }) => <Badge tone={TONES[outcome]}>{OUTCOMES[outcome]}</Badge> },
                ]}
              />
            </Card>
            <Pager next={next} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
