import { Page } from "../../../ui/Page";

export function TokensPage() {
  return <Page title="TokensPage">{null}</Page>;
}
