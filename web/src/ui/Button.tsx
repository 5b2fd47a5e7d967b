import "./Button.css";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { Link } from "wouter";
import { cx } from "./cx";

interface Look {
  /** A view has one primary button at most. A quiet one has no border. */
  kind?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  small?: boolean;
}

const classOf = ({ kind, small }: Look, more?: string) => cx("button", kind && `button-${kind}`, small && "button-small", more);

export type ButtonProps = Look & ComponentProps<"button"> & { busy?: boolean };

export function Button({ kind, icon: Icon, small, busy, className, disabled, children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={classOf({ kind, small }, className)} disabled={disabled || busy} {...rest}>
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

/** A button without text. Its label is its tooltip, with the keys that do the same. */
export function IconButton({ label, keys, className, ...rest }: ButtonProps & { icon: LucideIcon; label: string; keys?: string }) {
  return (
    <Button
      kind="quiet"
      className={cx("button-icon", className)}
      aria-label={label}
      title={keys ? `${label} (${keys})` : label}
      {...rest}
    />
  );
}

export function LinkButton({ kind, icon: Icon, small, href, children }: Look & { href: string; children: React.ReactNode }) {
  return (
    <Link href={href} className={classOf({ kind, small })}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}
