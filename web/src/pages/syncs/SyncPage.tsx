import { Page } from "../../ui/Page";

export function SyncPage() {
  return <Page title="SyncPage">{null}</Page>;
}
