import { useRef, useState } from "react";
import { queryClient, refreshFiles } from "../../api/cache";
import { api, call } from "../../api/client";
import { useSession } from "../../shell/session";
import { Dialog } from "../../ui/Dialog";
import { Field, Input, TextArea } from "../../ui/Field";
import { toast } from "../../ui/toast";
import { readRemotes } from "./queries";
import { isSSH, keptLogin, type Remote, type RemoteForm, secretsOf, settingsOf } from "./remoteLogin";

const KEEP = "Leave blank to keep the stored one";

/** Adds a remote, or changes the given one. */
export function RemoteDialog({ remote, isFirst, onClose }: { remote?: Remote; isFirst: boolean; onClose: () => void }) {
  const { environment } = useSession();
  const [form, setForm] = useState<RemoteForm>({
    name: remote?.name ?? (isFirst ? "origin" : ""),
    url: remote?.url ?? "",
    username: remote?.username ?? "",
    token: "",
    key: "",
    passphrase: "",
    knownHosts: remote?.knownHosts?.join("\n") ?? "",
  });
  const bind = (key: keyof RemoteForm) => ({ value: form[key], onChange: (value: string) => setForm({ ...form, [key]: value }) });
  const kept = keptLogin(remote, form.url);
  /** The remote as this form last knew it. Its route takes no If-Match. */
  const known = useRef(remote);

  const save = async () => {
    const query = { environment };
    const named = ({ remotes }: { remotes: Remote[] }) => remotes.find(({ name }) => name === form.name);
    const [all, stored] = await Promise.all([readRemotes(), call(api.GET("/api/v1/secrets", { params: { query } }))]);
    if (JSON.stringify(named(all)) !== JSON.stringify(known.current)) {
      await refreshFiles();
      throw new Error(
        known.current ? "somebody has changed this remote meanwhile; open it again" : `there is a remote ${form.name}; choose another name`,
      );
    }
    const taken = [...stored.secrets.map(({ name }) => name), ...all.remotes.flatMap(secretsOf)];
    const { remote: body, secrets } = settingsOf(form, known.current, taken);
    // The remote comes first, since it may be refused.
    known.current = named(await call(api.PUT("/api/v1/git/remotes/{name}", { params: { path: { name: form.name } }, body })));
    for (const [name, value] of secrets) {
      const { overruled } = await call(api.PUT("/api/v1/secrets/{name}", { params: { path: { name }, query }, body: { value } }));
      if (overruled) toast(`A variable of the server's process is used in place of the secret ${name}.`, "warn");
    }
    await queryClient.invalidateQueries({ queryKey: ["secrets"] });
    await refreshFiles();
  };

  const stays = `It goes into the secrets of ${environment}, and cannot be read again.`;
  return (
    <Dialog title={remote ? `Remote ${remote.name}` : "Add a remote"} size="medium" onSubmit={save} onClose={onClose}>
      <Field label="URL" hint="An HTTPS address signs in by token, and an SSH address by key.">
        <Input required placeholder="https://github.com/team/project.git or git@github.com:team/project.git" {...bind("url")} />
      </Field>
      {!remote && (
        <Field label="Name">
          <Input required {...bind("name")} />
        </Field>
      )}
      {isSSH(form.url) ? (
        <>
          <Field label="Private key" hint={`Such as a deploy key that may write. ${stays}`}>
            <TextArea
              className="mono"
              rows={4}
              spellCheck={false}
              autoComplete="off"
              required={!kept?.keySecret}
              placeholder={kept?.keySecret ? KEEP : "In OpenSSH or PEM format"}
              {...bind("key")}
            />
          </Field>
          <Field label="Passphrase">
            <Input
              type="password"
              autoComplete="new-password"
              placeholder={kept?.passphraseSecret && !form.key ? KEEP : "If the key has one"}
              {...bind("passphrase")}
            />
          </Field>
          <Field
            label="Known hosts"
            hint="The lines that your host publishes, or that ssh-keyscan prints. Left blank, the server's own ~/.ssh/known_hosts is used."
          >
            <TextArea className="mono" spellCheck={false} placeholder="github.com ssh-ed25519 AAAA…" {...bind("knownHosts")} />
          </Field>
        </>
      ) : (
        <>
          <Field label="Access token" hint={`One that may read and write the repository. ${stays}`}>
            <Input type="password" autoComplete="new-password" placeholder={kept?.tokenSecret && KEEP} {...bind("token")} />
          </Field>
          <Field label="User name" hint="Only if the host wants one with the token.">
            <Input placeholder="git" {...bind("username")} />
          </Field>
        </>
      )}
    </Dialog>
  );
}
