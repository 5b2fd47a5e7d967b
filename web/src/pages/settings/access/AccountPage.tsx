import "./access.css";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "../../../api/client";
import { useSession } from "../../../shell/session";
import { Button } from "../../../ui/Button";
import { Field, Input } from "../../../ui/Field";
import { dateTime } from "../../../ui/format";
import { ErrorNotice, Notice } from "../../../ui/Notice";
import { Card, Facts, Page } from "../../../ui/Page";
import { NewPasswordField, ROLE_TITLES } from "./fields";

export function AccountPage() {
  const { me } = useSession();
  return (
    <Page title="Account">
      <Card>
        <Facts facts={{ Name: me.name, Mail: me.email, Role: ROLE_TITLES[me.role], Added: dateTime(me.created) }} />
      </Card>
      <Card title="Password">
        {me.issuer ? <p className="prose">You sign in through {me.issuer}. Change your password there.</p> : <PasswordForm />}
      </Card>
    </Page>
  );
}

const BLANK = { currentPassword: "", newPassword: "", repeated: "" };

function PasswordForm() {
  const { me } = useSession();
  const [typed, setTyped] = useState(BLANK);
  const { repeated, ...body } = typed;
  const change = useMutation({
    mutationFn: async () => {
      if (repeated !== body.newPassword) throw new Error("the two new passwords differ; type them again");
      await call(api.POST("/api/v1/me/password", { body }));
      setTyped(BLANK);
    },
  });
  const setter = (key: keyof typeof BLANK) => (text: string) => setTyped({ ...typed, [key]: text });
  return (
    <form
      className="stack account-form"
      onSubmit={(event) => {
        event.preventDefault();
        change.mutate();
      }}
    >
      {/* It tells a password manager whose password this is. */}
      <input hidden readOnly autoComplete="username" value={me.name} />
      <Field label="Current password">
        <Input
          type="password"
          autoComplete="current-password"
          required
          value={typed.currentPassword}
          onChange={setter("currentPassword")}
        />
      </Field>
      <NewPasswordField label="New password" value={typed.newPassword} onChange={setter("newPassword")} />
      <Field label="New password again">
        <Input type="password" autoComplete="new-password" required value={repeated} onChange={setter("repeated")} />
      </Field>
      <ErrorNotice error={change.error} />
      {change.isSuccess && <Notice tone="good">Your password is changed, and you are signed out everywhere else.</Notice>}
      <div>
        <Button type="submit" kind="primary" busy={change.isPending}>
          Change the password
        </Button>
      </div>
    </form>
  );
}
