import { ScrollText } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import type { Api } from "../../api/client";
import { Button } from "../../ui/Button";
import { count, dateTime } from "../../ui/format";
import { Empty } from "../../ui/States";

const PAGE = 1000;

/** A run's last lines. It follows new ones unless the user has scrolled up. */
export function RunLog({ lines }: { lines: Api<"Line">[] }) {
  const [most, setMost] = useState(PAGE);
  const frame = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) frame.current?.scrollTo({ top: frame.current.scrollHeight });
  });
  if (lines.length === 0) {
    return (
      <Empty icon={ScrollText} title="The log is empty">
        It has the notices and warnings of a run.
      </Empty>
    );
  }
  return (
    <div
      ref={frame}
      className="run-log"
      role="log"
      aria-label="Log"
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < 20;
      }}
    >
      {lines.length > most && (
        <Button kind="quiet" small onClick={() => setMost(most + PAGE)}>
          Show more of the {count(lines.length - most, "earlier line")}
        </Button>
      )}
      {lines.slice(-most).map(({ id, at, level, text }) => (
        <div key={id} className="run-line mono" data-level={level}>
          <time dateTime={at}>{dateTime(at)}</time>
          <span className="prose">
            {level === "warning" && <b>Warning: </b>}
            {text}
          </span>
        </div>
      ))}
    </div>
  );
}
