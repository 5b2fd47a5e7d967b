import "@xyflow/react/base.css";
import "./Canvas.css";
import "./StackView.css";
import { Background, type OnConnectEnd, Panel, ReactFlow, useReactFlow, ViewportPortal } from "@xyflow/react";
import { Maximize, Minus, MousePointerClick, Plus } from "lucide-react";
import { useMemo, useState } from "react";
import { useLocation } from "wouter";
import { IconButton } from "../../ui/Button";
import { Empty } from "../../ui/States";
import type { Commands } from "../commands";
import { useEditor } from "../editor";
import { connect } from "../model/edits";
import type { Point, Trigger } from "../model/job";
import { GRID, TILE } from "../model/layout";
import { addressOfChild, CanvasMenu, type MenuPlace } from "./CanvasMenu";
import { type CanvasNode, edgesOf, type LinkEdge } from "./elements";
import { Arrow, LinkInHand, LinkView } from "./LinkView";
import { type Landing, landingAt, useLand } from "./landing";
import { NoteView } from "./NoteView";
import { useCanvasNodes } from "./nodes";
import { draggedOffer } from "./offers";
import { StackView } from "./StackView";
import { useKeepInView, useOpening } from "./viewport";

const nodeTypes = { stack: StackView, note: NoteView };
const edgeTypes = { link: LinkView };
const snapGrid: [number, number] = [GRID, GRID];
const multiKeys = ["Shift", "Control", "Meta"];

const componentOf = (element: unknown) =>
  element instanceof Element ? element.closest<HTMLElement>("[data-component]")?.dataset.component : undefined;

/** Shows where the dragged component would land, and how it would be linked. */
function Preview({ landing: { at, near }, from }: { landing: Landing; from?: Point }) {
  const isWrapping = near?.how === "around" || near?.how === "inside";
  return (
    <ViewportPortal>
      <div className="landing" data-how={near?.how} style={{ translate: `${at.x}px ${at.y}px` }} />
      {from && near && !isWrapping && (
        <svg className="landing-link" aria-hidden>
          <Arrow from={{ x: from.x + TILE, y: from.y + TILE / 2 }} to={{ x: at.x, y: at.y + TILE / 2 }} on={near.how as Trigger} />
        </svg>
      )}
    </ViewportPortal>
  );
}

export function Canvas({ commands }: { commands: Commands }) {
  const editor = useEditor();
  const { graph, places, draft, edit, selection, select } = editor;
  const flow = useReactFlow();
  const [, navigate] = useLocation();
  const [nodes, onNodesChange] = useCanvasNodes();
  const edges = useMemo(() => edgesOf({ graph, selection }), [graph, selection]);
  const [menu, setMenu] = useState<MenuPlace>();
  const [landing, setLanding] = useState<Landing>();
  const land = useLand();
  useKeepInView(editor.focus && places.get(graph.rootOf(editor.focus.name)));

  const pointOf = ({ clientX: x, clientY: y }: { clientX: number; clientY: number }) =>
    flow.screenToFlowPosition({ x, y }, { snapToGrid: false });
  const aim = (event: React.DragEvent) => {
    const offer = draggedOffer();
    if (!draft || !offer || !graph.specOfType(offer.type)) return undefined;
    event.preventDefault();
    const { x, y } = pointOf(event);
    return { offer, landing: landingAt(graph, places, offer, { x: x - TILE / 2, y: y - TILE / 2 }) };
  };
  // A link may be let go anywhere on a component.
  const finishLink: OnConnectEnd = (event, { fromNode, fromHandle }) => {
    const pointer = "changedTouches" in event ? event.changedTouches[0] : event;
    const target = pointer && document.elementsFromPoint(pointer.clientX, pointer.clientY).map(componentOf).find(Boolean);
    const source = nodes.find(({ id }) => id === fromNode?.id);
    if (target && source?.type === "stack")
      void edit((now) => connect(now, { from: source.data.root, to: now.rootOf(target), on: fromHandle?.id as Trigger }));
  };
  const openMenu = (event: React.MouseEvent | MouseEvent, blank?: Point) => {
    event.preventDefault();
    setMenu({ x: event.clientX, y: event.clientY, blank });
  };
  const selectOnly = (event: React.MouseEvent, node: CanvasNode) =>
    select(node.type === "note" ? { notes: [node.data.note.id ?? ""] } : { components: [componentOf(event.target) ?? node.data.root] });

  return (
    <ReactFlow<CanvasNode, LinkEdge>
      className="canvas"
      aria-label="Canvas"
      nodes={nodes}
      edges={edges}
      nodeTypes={nodeTypes}
      edgeTypes={edgeTypes}
      connectionLineComponent={LinkInHand}
      onInit={useOpening()}
      defaultViewport={{ x: 96, y: 128, zoom: 1 }}
      minZoom={0.1}
      maxZoom={1.75}
      snapToGrid
      snapGrid={snapGrid}
      nodesDraggable={!!draft}
      nodeDragThreshold={3}
      elevateNodesOnSelect={false}
      zoomOnDoubleClick={false}
      connectOnClick={false}
      deleteKeyCode={null}
      multiSelectionKeyCode={multiKeys}
      onNodesChange={onNodesChange}
      onEdgesChange={(changes) => {
        const links = changes.applyTo(edges).flatMap(({ selected, data }) => (selected && data ? data.link : []));
        select((old) => ({ ...old, links }));
      }}
      onConnectEnd={finishLink}
      onNodeClick={(event, node) => event.shiftKey || event.ctrlKey || event.metaKey || selectOnly(event, node)}
      onNodeDoubleClick={(event) => {
        const component = graph.component(componentOf(event.target));
        const address = component && addressOfChild(editor, component);
        if (address) navigate(address);
      }}
      onNodeContextMenu={(event, node) => {
        if (!node.selected || selection.components.length + selection.notes.length === 1) selectOnly(event, node);
        openMenu(event);
      }}
      onEdgeContextMenu={(event, { data }) => {
        select({ links: data ? [data.link] : [] });
        openMenu(event);
      }}
      onSelectionContextMenu={(event) => openMenu(event)}
      onPaneContextMenu={(event) => openMenu(event, pointOf(event))}
      onDragOver={(event) => {
        const next = aim(event)?.landing;
        setLanding((old) => (JSON.stringify(old) === JSON.stringify(next) ? old : next));
      }}
      onDragLeave={() => setLanding(undefined)}
      onDrop={(event) => {
        const aimed = aim(event);
        setLanding(undefined);
        if (aimed) void land(aimed.offer, aimed.landing);
      }}
    >
      <Background gap={2 * GRID} size={1.2} color="var(--line-strong)" />
      {landing && <Preview landing={landing} from={landing.near && places.get(landing.near.root)} />}
      {nodes.length === 0 && (
        <div className="canvas-empty">
          <Empty icon={MousePointerClick} title="This job has no components">
            {draft &&
              `Drag ${graph.isOrchestration ? "Start" : "a Table Input"} here from the palette. Drop the next one just right of it, and they are linked.`}
          </Empty>
        </div>
      )}
      <Panel position="bottom-left" className="canvas-zoom">
        <IconButton small icon={Minus} label="Zoom out" onClick={() => flow.zoomOut({ duration: 120 })} />
        <IconButton small icon={Plus} label="Zoom in" onClick={() => flow.zoomIn({ duration: 120 })} />
        <IconButton small icon={Maximize} label={commands.fit.label} keys={commands.fit.keys} onClick={commands.fit.run} />
      </Panel>
      {menu && <CanvasMenu place={menu} commands={commands} onClose={() => setMenu(undefined)} />}
    </ReactFlow>
  );
}
