import { GitCommitHorizontal } from "lucide-react";
import { useSettings } from "../../api/queries";
import { useSession } from "../../shell/session";
import { Page } from "../../ui/Page";
import { Empty, Loaded, NeedsRole } from "../../ui/States";
import { Flow } from "./new/Flow";
import { useSyncs } from "./queries";

export function NewSyncPage() {
  const { may, pinned, environment } = useSession();
  const settings = useSettings(may("editor"));
  const syncs = useSyncs();
  return (
    <Page title="New sync" parent={{ title: "Syncs", href: "/syncs" }} fill>
      {!may("editor") ? (
        <NeedsRole least="editor" />
      ) : pinned ? (
        <Empty icon={GitCommitHorizontal} title={`${environment} is pinned to a commit`}>
          Choose another environment to make the sync in. It reaches this one through Git.
        </Empty>
      ) : (
        <Loaded query={settings}>
          {(all) => <Loaded query={syncs}>{(list) => <Flow key={environment} settings={all} syncs={list.syncs} />}</Loaded>}
        </Loaded>
      )}
    </Page>
  );
}
