import { GitCommitHorizontal, Lock } from "lucide-react";
import { useSettings } from "../../api/queries";
import { useSession } from "../../shell/session";
import { Page } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { Flow } from "./new/Flow";
import { useSyncs } from "./queries";

export function NewSyncPage() {
  const { may, project, environment } = useSession();
  const settings = useSettings(may("editor"));
  const syncs = useSyncs();
  const isPinned = project.environments.some(({ name, commit }) => name === environment && commit);
  return (
    <Page title="New sync" parent={{ title: "Syncs", href: "/syncs" }} fill>
      {!may("editor") ? (
        <Empty icon={Lock} title="This page needs the role editor" />
      ) : isPinned ? (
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
