import { Page } from "../../../ui/Page";

export function MailPage() {
  return <Page title="MailPage">{null}</Page>;
}
