import "./TextDiff.css";
import { UnfoldVertical } from "lucide-react";
import { Fragment, memo, type ReactNode, useMemo, useState } from "react";
import { compareTexts, type DiffLine, endingOf, piecesOf } from "./diffLines";
import { count, number } from "./format";

const PAGE = 1000;
const SIGNS = { same: "", removed: "−", added: "+" };

const keyOf = (line: DiffLine) => `${line.before} ${line.after}`;

const Line = memo(function Line({ line }: { line: DiffLine }) {
  const Text = ({ same: "span", removed: "del", added: "ins" } as const)[line.kind];
  const ending = endingOf(line);
  return (
    <div className="diff-line" data-kind={line.kind}>
      <span aria-hidden>{line.before}</span>
      <span aria-hidden>{line.after}</span>
      <span aria-hidden>{SIGNS[line.kind]}</span>
      <div>
        <Text>
          {piecesOf(line).map(({ at, text, marked }) => (marked ? <mark key={at}>{text}</mark> : <Fragment key={at}>{text}</Fragment>))}
        </Text>
        {ending && <small>{ending}</small>}
      </div>
    </div>
  );
});

function Fold({ onOpen, children }: { onOpen: () => void; children: ReactNode }) {
  return (
    <button type="button" className="diff-fold row" onClick={onOpen}>
      <UnfoldVertical />
      {children}
    </button>
  );
}

interface Props {
  before: string;
  after: string;
  beforeTitle: string;
  afterTitle: string;
}

/** The lines in which two texts differ, with a few around them. */
export function TextDiff({ before, after, beforeTitle, afterTitle }: Props) {
  const stretches = useMemo(() => compareTexts(before, after), [before, after]);
  const [opened, setOpened] = useState<DiffLine[][]>([]);
  const [limit, setLimit] = useState(PAGE);
  const all = stretches.flatMap(({ lines }) => lines);
  const total = (kind: DiffLine["kind"]) => number(all.filter((line) => line.kind === kind).length);
  const rows = stretches.flatMap(({ folded, lines }) =>
    folded && !opened.includes(lines) ? (
      <Fold key={lines[0]?.before} onOpen={() => setOpened([...opened, lines])}>
        {count(lines.length, "unchanged line")}
      </Fold>
    ) : (
      lines.map((line) => <Line key={keyOf(line)} line={line} />)
    ),
  );
  return (
    <figure className="diff" style={{ "--digits": Math.max(2, String(all.length).length) } as React.CSSProperties}>
      <figcaption className="row wrap">
        <span data-kind="removed">
          <b>−{total("removed")}</b> {beforeTitle}
        </span>
        <span data-kind="added">
          <b>+{total("added")}</b> {afterTitle}
        </span>
        {before === after && <span>{before ? "The texts are the same." : "There is no text."}</span>}
      </figcaption>
      {rows.slice(0, limit)}
      {rows.length > limit && <Fold onOpen={() => setLimit(limit + 4 * PAGE)}>{count(rows.length - limit, "more line")}</Fold>}
    </figure>
  );
}
