import { Page } from "../../ui/Page";

export function GitPage() {
  return <Page title="GitPage">{null}</Page>;
}
