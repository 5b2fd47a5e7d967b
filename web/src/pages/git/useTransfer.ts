import { useMutation } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";
import { refreshFiles } from "../../api/cache";
import { type Api, api, call } from "../../api/client";
import { useSession } from "../../shell/session";
import { count } from "../../ui/format";
import { Store } from "../../ui/store";
import { toast } from "../../ui/toast";
import { readStatus, type Status } from "./queries";

/** A conflict, with what the user has made of it. The text outlasts a look at another choice. */
export type Dispute = { conflict: Api<"Conflict"> } & Partial<Api<"Resolution">>;

/** A pull that has met conflicts. The server keeps nothing of it. */
export interface Merge {
  remote: string;
  ours: Status;
  theirs: string;
  disputes: Dispute[];
}

/** It is kept outside the page, so that edited texts outlast a look at a job. */
const underWay = new Store<Merge | undefined>(undefined);

const setMerge = (merge: Merge | undefined) => underWay.set(merge);

function resolutionsOf({ theirs, disputes }: Merge): Api<"Resolutions"> {
  const files = disputes.flatMap(({ conflict, take, text }) =>
    take ? [[conflict.path, take === "text" ? { take, text } : { take }] as const] : [],
  );
  return { theirs, files: Object.fromEntries(files) };
}

/** Fetches, pulls and pushes, one at a time. While there is a merge, a pull settles it. */
export function useTransfer(chosenRemote: string) {
  const { environment } = useSession();
  const merge = useSyncExternalStore(underWay.subscribe, underWay.get);
  const remote = merge?.remote ?? chosenRemote;
  const body = { remote, environment };

  const pull = async () => {
    const ours = await readStatus();
    if (merge && ours.branch !== merge.ours.branch)
      throw new Error(`somebody has switched from ${merge.ours.branch} to another branch; cancel the merge`);
    // The server notices if their side has moved on. A text that was edited for an older commit of ours could undo the newer.
    const resolutions = merge && ours.commit === merge.ours.commit ? resolutionsOf(merge) : undefined;
    const { outcome, theirs, conflicts, changes } = await call(api.POST("/api/v1/git/pull", { body: { ...body, resolutions } }));
    if (outcome !== "conflicts") {
      setMerge(undefined);
      toast(outcome === "up-to-date" ? "Already up to date" : `Pulled from ${remote}: ${count(changes.length, "file")} changed`);
      return;
    }
    const earlier = (conflict: Api<"Conflict">) =>
      conflict.omitted ? undefined : merge?.disputes.find((dispute) => JSON.stringify(dispute.conflict) === JSON.stringify(conflict));
    setMerge({ remote, ours, theirs, disputes: conflicts.map((conflict) => earlier(conflict) ?? { conflict }) });
    if (merge) throw new Error("new commits have come meanwhile, so nothing was merged; look at the conflicts again");
  };

  const transfer = useMutation({
    mutationFn: async (action: "fetch" | "pull" | "push") => {
      if (action === "pull") return pull();
      await call(api.POST(`/api/v1/git/${action}`, { body }));
      toast(action === "fetch" ? `Fetched from ${remote}` : `Pushed to ${remote}`);
    },
    onSettled: refreshFiles, // one that failed may have fetched
  });
  return { transfer, merge, setMerge };
}
