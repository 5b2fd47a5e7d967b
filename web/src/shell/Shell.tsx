import "./Shell.css";
import { useQuery } from "@tanstack/react-query";
import {
  Bell,
  CalendarClock,
  GitBranch,
  History,
  type LucideIcon,
  Network,
  RefreshCw,
  Settings,
  SquareTerminal,
  Workflow,
} from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { api, call } from "../api/client";
import { POLL_MS } from "../api/queries";
import logo from "./logo.svg";
import { type Role, useSession } from "./session";
import { TopBar } from "./TopBar";

const SECTIONS: [title: string, path: string, icon: LucideIcon, least?: Role][] = [
  ["Design", "/design", Workflow],
  ["Syncs", "/syncs", RefreshCw],
  ["Runs", "/runs", History],
  ["Schedules", "/schedules", CalendarClock],
  ["Alerts", "/alerts", Bell],
  ["SQL", "/sql", SquareTerminal, "editor"],
  ["Lineage", "/lineage", Network],
  ["Git", "/git", GitBranch, "editor"],
  ["Settings", "/settings", Settings],
];

function Rail() {
  const { may } = useSession();
  const [path] = useLocation();
  const section = `/${path.split("/")[1]}`.replace("/new-sync", "/syncs");
  const alerts = useQuery({
    queryKey: ["alerts", "open count"],
    queryFn: () => call(api.GET("/api/v1/alerts", { params: { query: { state: "open", limit: 99 } } })),
    refetchInterval: 5 * POLL_MS,
  }).data?.alerts.length;
  return (
    <nav className="rail" aria-label="Sections">
      <img src={logo} alt="Millrace" width={28} height={28} />
      {SECTIONS.filter(([, , , least]) => may(least ?? "viewer")).map(([title, href, Icon]) => (
        <Link key={href} href={href} aria-current={href === section ? "page" : undefined}>
          <Icon />
          {title}
          {href === "/alerts" && !!alerts && <span className="rail-count">{alerts}</span>}
        </Link>
      ))}
    </nav>
  );
}

export function Shell({ children, ...bar }: React.ComponentProps<typeof TopBar> & { children: ReactNode }) {
  return (
    <div className="shell">
      <Rail />
      <TopBar {...bar} />
      <main>{children}</main>
    </div>
  );
}
