// Copying tables again, which is also how a schema change is adopted.

import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { queryClient } from "../../../api/cache";
import { type Api, api, call } from "../../../api/client";
import { useSession } from "../../../shell/session";
import { IconButton } from "../../../ui/Button";
import { Dialog } from "../../../ui/Dialog";
import { count } from "../../../ui/format";
import { ErrorNotice, Notice } from "../../../ui/Notice";
import { toast } from "../../../ui/toast";
import { at, SYNC, type Sync } from "../queries";

type Order = Api<"ResyncOptions">;

function subjectOf({ tables }: Order): string {
  if (!tables) return "all tables";
  return tables.length === 1 ? tables.join() : count(tables.length, "table");
}

export function useResync({ name, path }: Sync) {
  const { environment } = useSession();
  return useMutation({
    mutationFn: async (body: Order) => {
      const { status, message } = await call(api.POST("/api/v1/syncs/{sync}/resync", { params: at(path, environment), body }));
      if (status === "failed") throw new Error(message);
    },
    onSuccess: (_, order) => toast(`Copied ${subjectOf(order)}.`),
    // The user may have gone to another page by now.
    onError: (_, order) => toast(`The copy of ${subjectOf(order)} in ${name} has failed.`, "bad"),
    onSettled: () => queryClient.invalidateQueries({ queryKey: [SYNC] }),
  });
}

export type Resync = ReturnType<typeof useResync>;

export function ResyncProgress({ resync }: { resync: Resync }) {
  if (resync.isPending) {
    return <Notice>Copying {subjectOf(resync.variables)}… If you close the browser's tab, the sync's next run finishes this.</Notice>;
  }
  return <ErrorNotice error={resync.error} actions={<IconButton small icon={X} label="Dismiss" onClick={resync.reset} />} />;
}

/** Asks first. The copy may take hours, so the dialog does not wait for it. */
export function ResyncDialog({ order, resync, onClose }: { order: Order; resync: Resync; onClose: () => void }) {
  const verb = order.adopt ? "Adopt" : "Resync";
  return (
    <Dialog
      title={order.adopt ? "Adopt the changes?" : "Resync?"}
      danger
      submitLabel={verb}
      onSubmit={() => resync.mutate(order)}
      onClose={onClose}
    >
      <p className="prose">
        This reads all rows of <strong>{subjectOf(order)}</strong> from the source{order.adopt && ", with every new column"}. The replica
        keeps its present rows until the copy takes their place.
      </p>
    </Dialog>
  );
}
