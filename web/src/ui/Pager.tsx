import { ChevronLeft, ChevronRight } from "lucide-react";
import { useParameter } from "../shell/addresses";
import { Button } from "./Button";

/** The place in a list that is read from the newest back. The address has the `before` of each page that led there. */
export function usePaging() {
  const [written, write] = useParameter("before");
  const places = written
    .split(",")
    .map(Number)
    .filter((id) => Number.isSafeInteger(id) && id > 0);
  return {
    before: places.at(-1),
    toOlder: (next: number) => write([...places, next].join()),
    toNewer: () => write(places.slice(0, -1).join()),
    toNewest: () => write(""),
  };
}

/** A query parameter that filters such a list. A change leads back to the first page. */
export function useFilter(name: string): [string, (value: string) => void] {
  const [value, setValue] = useParameter(name);
  const { toNewest } = usePaging();
  const set = (next: string) => {
    setValue(next);
    toNewest();
  };
  return [value, set];
}

/** `next` is that of the page which is shown. */
export function Pager({ next }: { next: number | undefined }) {
  const { before, toOlder, toNewer, toNewest } = usePaging();
  if (!before && !next) return null;
  return (
    <nav className="row" aria-label="Pages">
      <span className="grow" />
      {before && (
        <Button kind="quiet" onClick={toNewest}>
          Newest
        </Button>
      )}
      <Button icon={ChevronLeft} disabled={!before} onClick={toNewer}>
        Newer
      </Button>
      <Button disabled={!next} onClick={() => next && toOlder(next)}>
        Older <ChevronRight />
      </Button>
    </nav>
  );
}
