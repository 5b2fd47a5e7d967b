import "./Page.css";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { Link } from "wouter";
import { cx } from "./cx";

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Millrace`;
  }, [title]);
}

interface PageProps {
  title: string;
  /** The page above this one. */
  parent?: { title: string; href: string };
  /** Beside the title, such as a status. */
  badge?: ReactNode;
  /** One line below the title. */
  about?: ReactNode;
  actions?: ReactNode;
  /** The content takes the window's height and width, and scrolls by itself. */
  fill?: boolean;
  children: ReactNode;
}

export function Page({ title, parent, badge, about, actions, fill, children }: PageProps) {
  useTitle(title);
  return (
    <div className={cx("page", fill && "page-fill")}>
      <div className="page-content">
        <header className="page-head">
          <div className="grow">
            <div className="row page-title">
              {parent && (
                <>
                  <Link href={parent.href}>{parent.title}</Link>
                  <ChevronRight />
                </>
              )}
              <h1 className="truncate">{title}</h1>
              {badge}
            </div>
            {about && <div className="muted">{about}</div>}
          </div>
          <div className="row page-actions">{actions}</div>
        </header>
        {children}
      </div>
    </div>
  );
}

/** A box for one subject. With flush, its content touches the edges, as a table should. */
export function Card({
  title,
  actions,
  flush,
  className,
  children,
}: {
  title?: string;
  actions?: ReactNode;
  flush?: boolean;
  className?: string;
  children: ReactNode;
}) {
  return (
    <section className={cx("card", className)} aria-label={title}>
      {(title || actions) && (
        <header className="row">
          <h2 className="grow truncate">{title}</h2>
          {actions}
        </header>
      )}
      {flush ? children : <div className="card-body stack">{children}</div>}
    </section>
  );
}

/** Labelled values in a row. Those that are absent are left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([label, value]) =>
          (value || value === 0) && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
