import "./Code.css";
import Render from "markdown-to-jsx";
import type { ComponentProps } from "react";
import { cx } from "./cx";

/** Only a web address is a link. Nothing is ever loaded, and HTML stays text. */
const options = {
  disableParsingRawHTML: true,
  overrides: {
    img: ({ alt }: ComponentProps<"img">) => alt,
    a: ({ href, children }: ComponentProps<"a">) =>
      /^https?:\/\//i.test(href ?? "") ? (
        <a href={href} target="_blank" rel="noreferrer">
          {children}
        </a>
      ) : (
        children
      ),
  },
};

export function Markdown({ className, children }: { className?: string; children: string }) {
  return (
    <div className={cx("markdown", className)}>
      <Render options={options}>{children}</Render>
    </div>
  );
}
