import { useState } from "react";
import { Input } from "../../ui/Field";
import { useEditor } from "../editor";
import { freePlace } from "../model/layout";
import { ComponentIcon } from "./icons";
import { landingOn, useLand } from "./landing";
import { type Offer, offersFor, startDrag } from "./offers";
import { useMiddle } from "./viewport";

export const PALETTE_SEARCH = "palette-search";

/** Those that match, the best first: by the title's start, by the title, and then by what else is said of them. */
function search(offers: Offer[], wanted: string): Offer[] {
  const rank = ({ title, type, group, help }: Offer) =>
    [
      title.toLowerCase() === wanted,
      title.toLowerCase().startsWith(wanted),
      title.toLowerCase().includes(wanted),
      `${type} ${group} ${help}`.toLowerCase().includes(wanted),
    ].indexOf(true);
  return offers.filter((offer) => rank(offer) >= 0).sort((a, b) => rank(a) - rank(b));
}

export function Palette() {
  const { graph, places, focus } = useEditor();
  const [typed, setTyped] = useState("");
  const land = useLand();
  const middle = useMiddle();
  const wanted = typed.trim().toLowerCase();
  const offers = wanted ? search(offersFor(graph), wanted) : offersFor(graph);
  const groups = Map.groupBy(offers, ({ group }) => (wanted ? "" : group));

  const add = (offer: Offer) => {
    setTyped("");
    void land(
      offer,
      focus
        ? landingOn(graph, places, offer, graph.rootOf(focus.name))
        : { at: freePlace(places, places.size > 0 ? middle() : { x: 0, y: 0 }) },
    );
  };
  return (
    <section className="side-part" aria-label="Components">
      <div className="row side-head">
        <Input
          id={PALETTE_SEARCH}
          className="grow"
          type="search"
          aria-label="Find a component"
          placeholder="Find a component"
          value={typed}
          onChange={setTyped}
          onKeyDown={(event) => event.key === "Enter" && wanted && offers[0] && add(offers[0])}
        />
      </div>
      <div className="side-list">
        {[...groups].map(([group, members]) => (
          <div key={group}>
            {group && <h3>{group}</h3>}
            {members.map((offer, index) => (
              <button
                key={`${offer.type} ${offer.parameters?.pipelineName}`}
                type="button"
                className="side-item"
                title={offer.help.replaceAll("`", "")}
                data-first={wanted && index === 0 ? "" : undefined}
                draggable
                onDragStart={(event) => startDrag(event, offer)}
                onDragEnd={() => setTyped("")}
                onClick={() => add(offer)}
              >
                <ComponentIcon type={offer.type} group={offer.group} />
                <span className="truncate">{offer.title}</span>
              </button>
            ))}
          </div>
        ))}
        {offers.length === 0 && <p className="side-note">No component has that name.</p>}
        {graph.isOrchestration &&
          graph.palette.problems.map((problem) => (
            <p key={problem} className="side-note">
              A shared job is missing: {problem}
            </p>
          ))}
      </div>
    </section>
  );
}
