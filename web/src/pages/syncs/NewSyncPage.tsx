import { Page } from "../../ui/Page";

export function NewSyncPage() {
  return <Page title="NewSyncPage">{null}</Page>;
}
