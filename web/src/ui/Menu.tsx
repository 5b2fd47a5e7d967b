import "./popup.css";
import { Menu as Base } from "@base-ui/react/menu";
import { Ellipsis, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactElement } from "react";
import { IconButton } from "./Button";
import { cx } from "./cx";

export interface Action {
  label: string;
  run: () => void;
  icon?: LucideIcon;
  keys?: string;
  danger?: boolean;
  disabled?: boolean;
}

/** "-" is a dividing line, and what is false is left out. */
export type Actions = (Action | "-" | false | undefined)[];

function Items({ actions, ...place }: { actions: Actions } & ComponentProps<typeof Base.Positioner>) {
  const shown = actions.filter((action) => !!action);
  return (
    <Base.Portal>
      <Base.Positioner className="popup-place" sideOffset={4} {...place}>
        <Base.Popup className="popup">
          {shown.map((action, i) => {
            if (action !== "-") {
              return (
                <Base.Item
                  key={action.label}
                  className={cx("popup-item", action.danger && "bad")}
                  disabled={action.disabled}
                  onClick={() => action.run()}
                >
                  {action.icon ? <action.icon /> : <span className="lucide" />}
                  <span className="grow">{action.label}</span>
                  {action.keys && (
                    <span className="popup-detail" aria-hidden>
                      {action.keys}
                    </span>
                  )}
                </Base.Item>
              );
            }
            const next = shown[i + 1];
            return i > 0 && typeof next === "object" && <Base.Separator key={`before ${next.label}`} className="popup-line" />;
          })}
        </Base.Popup>
      </Base.Positioner>
    </Base.Portal>
  );
}

/** Actions behind a button: the one given, or else three dots with the label. */
export function Menu({ actions, label = "More", trigger }: { actions: Actions; label?: string; trigger?: ReactElement }) {
  if (actions.every((action) => !action || action === "-")) return null;
  return (
    <Base.Root modal={false}>
      <Base.Trigger render={trigger ?? <IconButton icon={Ellipsis} label={label} small />} />
      <Items actions={actions} align="end" />
    </Base.Root>
  );
}

/** Actions at a point of the window. It is open for as long as it is rendered. */
export function ContextMenu({ x, y, actions, onClose }: { x: number; y: number; actions: Actions; onClose: () => void }) {
  return (
    <Base.Root open modal={false} onOpenChange={(open, { reason }) => !open && reason !== "trigger-hover" && onClose()}>
      <Items actions={actions} align="start" anchor={{ getBoundingClientRect: () => new DOMRect(x, y) }} />
    </Base.Root>
  );
}
