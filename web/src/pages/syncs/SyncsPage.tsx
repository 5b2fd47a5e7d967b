import { Page } from "../../ui/Page";

export function SyncsPage() {
  return <Page title="SyncsPage">{null}</Page>;
}
