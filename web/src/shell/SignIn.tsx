import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { queryClient, SESSION } from "../api/cache";
import { api, call } from "../api/client";
import { Button } from "../ui/Button";
import { Field, Input } from "../ui/Field";
import { ErrorNotice, Notice } from "../ui/Notice";
import { useTitle } from "../ui/Page";
import logo from "./logo.svg";

export function SignIn({ usedLink }: { usedLink: boolean }) {
  useTitle("Sign in");
  const [username, setUsername] = useState("");
  const [password, setPassword] = useState("");
  const oidc = useQuery({ queryKey: ["login methods"], queryFn: () => call(api.GET("/api/v1/login")) }).data?.oidc;
  const signIn = useMutation({
    mutationFn: () => call(api.POST("/api/v1/login", { body: { username, password } })),
    onSuccess: (me) => {
      queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== SESSION[0] }); // the last user may have seen more
      queryClient.setQueryData(SESSION, me);
    },
  });
  const next = usedLink ? "/" : location.pathname + location.search;
  return (
    <main className="sign-in">
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          signIn.mutate();
        }}
      >
        <img src={logo} alt="" width={40} height={40} />
        <h1>Sign in to Millrace</h1>
        {usedLink && <Notice tone="warn">That link has been used, or is more than ten minutes old. Sign in here, or get a new one.</Notice>}
        <Field label="User name">
          <Input value={username} onChange={setUsername} autoComplete="username" autoFocus required />
        </Field>
        <Field label="Password">
          <Input type="password" value={password} onChange={setPassword} autoComplete="current-password" required />
        </Field>
        <ErrorNotice error={signIn.error} />
        <Button type="submit" kind="primary" busy={signIn.isPending}>
          Sign in
        </Button>
        {oidc && (
          <a className="button" href={`${oidc}?${new URLSearchParams({ next })}`}>
            Use single sign-on
          </a>
        )}
        <p className="muted small">
          Forgotten? In the project's folder, run <code className="nowrap">millrace user passwd NAME</code>.
        </p>
      </form>
    </main>
  );
}
