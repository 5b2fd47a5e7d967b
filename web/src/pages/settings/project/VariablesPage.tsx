import { Page } from "../../../ui/Page";

export function VariablesPage() {
  return <Page title="VariablesPage">{null}</Page>;
}
