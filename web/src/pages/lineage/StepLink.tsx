import { RefreshCw, Workflow } from "lucide-react";
import { Link } from "wouter";
import type { Api } from "../../api/client";
import { to } from "../../shell/addresses";
import { stemOf } from "../../ui/format";

/** Leads to a sync, or to a component of a job. With brief, it does not name the component. */
export function StepLink({ step: { sync, job = "", component }, brief }: { step: Api<"Step">; brief?: boolean }) {
  const named = (file: string) => (component ? `${file} › ${component}` : file);
  const title = sync ? `Sync ${stemOf(sync)}` : `Job ${stemOf(job)}`;
  return (
    <Link className="lineage-step" href={sync ? to.sync(sync) : to.design(job, { component })} title={named(sync ?? job)}>
      {sync ? <RefreshCw /> : <Workflow />}
      <span className="truncate">{brief ? title : named(title)}</span>
    </Link>
  );
}
