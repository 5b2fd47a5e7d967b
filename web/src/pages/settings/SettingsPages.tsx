import "./SettingsPages.css";
import type { ComponentType } from "react";
import { Link, Redirect, useLocation } from "wouter";
import { NoSuchPage } from "../../shell/NoSuchPage";
import { type Role, useSession } from "../../shell/session";
import { NeedsRole } from "../../ui/States";
import { AccountPage } from "./access/AccountPage";
import { AgentsPage } from "./access/AgentsPage";
import { AuditPage } from "./access/AuditPage";
import { TokensPage } from "./access/TokensPage";
import { UsersPage } from "./access/UsersPage";
import { ConnectionsPage } from "./project/ConnectionsPage";
import { MailPage } from "./project/MailPage";
import { SecretsPage } from "./project/SecretsPage";
import { VariablesPage } from "./project/VariablesPage";

const SETTINGS: { group: string; name: string; title: string; least: Role; Content: ComponentType }[] = [
  { group: "Project", name: "connections", title: "Connections", least: "editor", Content: ConnectionsPage },
  { group: "Project", name: "secrets", title: "Secrets", least: "editor", Content: SecretsPage },
  { group: "Project", name: "variables", title: "Variables", least: "editor", Content: VariablesPage },
  { group: "Project", name: "mail", title: "Mail", least: "editor", Content: MailPage },
  { group: "Server", name: "agents", title: "Agents", least: "viewer", Content: AgentsPage },
  { group: "Server", name: "users", title: "Users", least: "admin", Content: UsersPage },
  { group: "Server", name: "tokens", title: "Tokens", least: "viewer", Content: TokensPage },
  { group: "Server", name: "audit", title: "Audit log", least: "admin", Content: AuditPage },
  { group: "You", name: "account", title: "Account", least: "viewer", Content: AccountPage },
];

export function SettingsPages() {
  const { may } = useSession();
  const name = useLocation()[0].split("/")[2];
  const allowed = SETTINGS.filter(({ least }) => may(least));
  const chosen = SETTINGS.find((page) => page.name === name);
  if (!name) return <Redirect to={`/settings/${allowed[0]?.name}`} replace />;
  return (
    <>
      <nav className="settings-nav" aria-label="Settings">
        {[...Map.groupBy(allowed, ({ group }) => group)].map(([group, pages]) => (
          <div key={group}>
            <h2>{group}</h2>
            {pages.map((page) => (
              <Link key={page.name} href={`/settings/${page.name}`} aria-current={page === chosen ? "page" : undefined}>
                {page.title}
              </Link>
            ))}
          </div>
        ))}
      </nav>
      {!chosen ? <NoSuchPage /> : may(chosen.least) ? <chosen.Content /> : <NeedsRole least={chosen.least} />}
    </>
  );
}
