import { useSession } from "../../../shell/session";
import { Notice } from "../../../ui/Notice";

/** Stands above settings of millrace.yaml, which a pinned environment does not run with. */
export function PinNotice() {
  const { environment, pinned } = useSession();
  if (!pinned) return null;
  return (
    <Notice tone="warn">
      {environment} runs with the settings of commit {pinned.slice(0, 7)}. These are the working tree's, and reach it through Git.
    </Notice>
  );
}
