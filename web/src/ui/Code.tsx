import "./Code.css";
import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { IconButton } from "./Button";
import { CodeEditor, type Language } from "./editor/CodeEditor";
import { toast } from "./toast";

export function CopyButton({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
    } catch {
      toast("This browser lets only secure pages copy. Select the text and copy it by hand.", "warn");
    }
  };
  return (
    <IconButton icon={copied ? Check : Copy} label={copied ? "Copied" : "Copy"} small onClick={copy} onBlur={() => setCopied(false)} />
  );
}

/** Text to read and copy, such as a statement or a token. */
export function Code({ label, language, children }: { label: string; language?: Language; children: string }) {
  return (
    <div className="code">
      {language ? <CodeEditor label={label} language={language} value={children} /> : <pre title={label}>{children}</pre>}
      <CopyButton text={children} />
    </div>
  );
}
