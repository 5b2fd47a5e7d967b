import { Page } from "../../ui/Page";

export function LineagePage() {
  return <Page title="LineagePage">{null}</Page>;
}
