// From the form of a remote to its settings, and to the secrets that those name.

import type { Api } from "../../api/client";

export type Remote = Api<"Remote">;

/** The token, key and passphrase are what was typed, and blank to keep the stored ones. */
export type RemoteForm = Record<"name" | "url" | "username" | "token" | "key" | "passphrase" | "knownHosts", string>;

export const isSSH = (url: string): boolean => /^(ssh:\/\/|[^/:]+:(?!\/|$))/i.test(url.trim());

const hostOf = (url: string) => /^(?:\w+:\/\/)?(?:[^@/]*@)?([^/:]*)/.exec(url.trim())?.[1]?.toLowerCase();

/** The settings whose login may stay: a token must not follow its remote to another host. */
export const keptLogin = (old: Remote | undefined, url: string): Remote | undefined =>
  old && isSSH(old.url) === isSSH(url) && hostOf(old.url) === hostOf(url) ? old : undefined;

/** `taken` has the names of the secrets that are in use. None is replaced but one that this form made for this remote. */
export function settingsOf(form: RemoteForm, old: Remote | undefined, taken: string[]): { remote: Remote; secrets: Map<string, string> } {
  const url = form.url.trim();
  const kept = keptLogin(old, url);
  const secrets = new Map<string, string>();
  const secretFor = (part: "token" | "key" | "passphrase", value: string, former: string | undefined) => {
    if (!value) return former;
    const stem = `git_${form.name.replace(/\W/g, "_")}_${part}`;
    let name = former?.startsWith(stem) ? former : stem;
    for (let n = 2; name !== former && taken.includes(name); n++) name = `${stem}_${n}`;
    secrets.set(name, value);
    return name;
  };
  if (!isSSH(url)) {
    const tokenSecret = secretFor("token", form.token.trim(), kept?.tokenSecret);
    return { remote: { url, username: form.username.trim(), tokenSecret }, secrets };
  }
  const key = form.key.trim();
  const remote = {
    url,
    keySecret: secretFor("key", key && `${key}\n`, kept?.keySecret),
    // The old passphrase goes with the old key.
    passphraseSecret: key && !form.passphrase ? undefined : secretFor("passphrase", form.passphrase, kept?.passphraseSecret),
    // ssh-keyscan prints comments among its lines.
    knownHosts: form.knownHosts.split("\n").flatMap((line) => (/^\s*(#|$)/.test(line) ? [] : line.trim())),
  };
  return { remote, secrets };
}

export const secretsOf = (remote: Remote): string[] =>
  [remote.tokenSecret, remote.keySecret, remote.passphraseSecret].flatMap((name) => name ?? []);
