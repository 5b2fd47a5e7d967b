import { Component, type ReactNode } from "react";
import { Redirect, Route, Switch, useLocation } from "wouter";
import { DesignPage } from "../designer/DesignPage";
import { AlertsPage } from "../pages/alerts/AlertsPage";
import { GitPage } from "../pages/git/GitPage";
import { LineagePage } from "../pages/lineage/LineagePage";
import { RunPage } from "../pages/runs/RunPage";
import { RunsPage } from "../pages/runs/RunsPage";
import { SchedulesPage } from "../pages/schedules/SchedulesPage";
import { SettingsPages } from "../pages/settings/SettingsPages";
import { SqlPage } from "../pages/sql/SqlPage";
import { NewSyncPage } from "../pages/syncs/NewSyncPage";
import { SyncPage } from "../pages/syncs/SyncPage";
import { SyncsPage } from "../pages/syncs/SyncsPage";
import { Failure } from "../ui/States";
import { NoSuchPage } from "./NoSuchPage";

/** Keeps a fault in one page from blanking the others. */
class Guard extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError = (error: unknown) => ({ error });

  override render() {
    return this.state.error ? <Failure error={this.state.error} retry={() => location.reload()} /> : this.props.children;
  }
}

export function Pages() {
  const [path] = useLocation();
  return (
    <Guard key={path.split("/")[1]}>
      <Switch>
        <Route path="/">
          <Redirect to="/design" replace />
        </Route>
        <Route path="/design/*?" component={DesignPage} />
        <Route path="/syncs" component={SyncsPage} />
        <Route path="/syncs/*" component={SyncPage} />
        <Route path="/new-sync" component={NewSyncPage} />
        <Route path="/runs" component={RunsPage} />
        <Route path="/runs/:id" component={RunPage} />
        <Route path="/schedules" component={SchedulesPage} />
        <Route path="/alerts" component={AlertsPage} />
        <Route path="/sql" component={SqlPage} />
        <Route path="/lineage" component={LineagePage} />
        <Route path="/git" component={GitPage} />
        <Route path="/settings/*?" component={SettingsPages} />
        <Route component={NoSuchPage} />
      </Switch>
    </Guard>
  );
}
