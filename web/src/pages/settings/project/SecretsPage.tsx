import { Page } from "../../../ui/Page";

export function SecretsPage() {
  return <Page title="SecretsPage">{null}</Page>;
}
