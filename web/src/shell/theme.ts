import { recall, remember } from "../ui/stored";

type Theme = "light" | "dark";

/** With undefined, the system decides. */
export function setTheme(theme: Theme | undefined): void {
  remember("theme", theme);
  if (theme) document.documentElement.dataset.theme = theme;
  else delete document.documentElement.dataset.theme;
}

setTheme(recall<Theme>("theme"));
