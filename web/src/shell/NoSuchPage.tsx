import { SearchX } from "lucide-react";
import { LinkButton } from "../ui/Button";
import { useTitle } from "../ui/Page";
import { Empty } from "../ui/States";

export function NoSuchPage() {
  useTitle("Not found");
  return (
    <Empty icon={SearchX} title="There is no such page" action={<LinkButton href="/">Go to the designer</LinkButton>}>
      Check the address, or choose a page on the left.
    </Empty>
  );
}
