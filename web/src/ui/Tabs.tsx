import "./Tabs.css";
import { Tabs as Base } from "@base-ui/react/tabs";
import type { ReactNode } from "react";

export interface Tab<Id extends string> {
  id: Id;
  title: string;
  /** Shown beside the title unless it is zero. */
  count?: number;
}

interface Props<Id extends string> {
  label: string;
  /** What is false is left out. */
  tabs: (Tab<Id> | false)[];
  value: Id | null;
  onChange: (id: Id) => void;
  /** Stands at the right end. */
  children?: ReactNode;
}

/** A row of tabs. The caller shows what belongs to the chosen one. */
export function Tabs<Id extends string>({ label, tabs, value, onChange, children }: Props<Id>) {
  return (
    <Base.Root className="tabs" value={value} onValueChange={(id: Id | null) => id && onChange(id)}>
      <Base.List className="tabs-list" aria-label={label}>
        {tabs.map(
          (tab) =>
            tab && (
              <Base.Tab key={tab.id} value={tab.id} className="tab">
                {tab.title}
                {!!tab.count && <span className="tab-count">{tab.count}</span>}
              </Base.Tab>
            ),
        )}
      </Base.List>
      {children}
    </Base.Root>
  );
}
