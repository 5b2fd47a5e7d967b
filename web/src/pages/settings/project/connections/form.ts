// A connection as a form holds it: each part under its place, whether or not the form has a field for it.

import type { Api } from "../../../../api/client";
import type { FieldGroup, SecretPlace, TextPlace, Vendor, VendorField } from "./vendors";
import { vendorOf, WHOLE_URL } from "./vendors";

type Connection = Api<"Connection">;
type Password = Api<"Password">;

export interface Form {
  type: string;
  texts: Partial<Record<TextPlace, string>>;
  secrets: Partial<Record<SecretPlace, Password>>;
}

export const blankForm = (type: string): Form => ({ type, texts: {}, secrets: {} });

export const isSecret = (at: VendorField["at"]): at is SecretPlace => /^(password$|url$|bastion\.passphrase$|secretOptions\.)/.test(at);

export const isFilled = ({ texts, secrets }: Form, { at }: Pick<VendorField, "at">): boolean => !!(isSecret(at) ? secrets[at] : texts[at]);

export const fieldsOf = ({ fields, logins = [], sections = [] }: Vendor): VendorField[] => [
  ...fields,
  ...[...logins, ...sections].flatMap((group) => group.fields),
];

export function formOf({ type = WHOLE_URL, host, port, database, path, user, tls, bastion, ...rest }: Connection): Form {
  const texts: Form["texts"] = {
    ...{ host, port, database, path, user },
    ...{ "tls.mode": tls?.mode, "tls.rootCert": tls?.rootCert, "tls.cert": tls?.cert, "tls.key": tls?.key },
    ...{ "bastion.login": bastion?.login, "bastion.key": bastion?.key, "bastion.knownHosts": bastion?.knownHosts },
  };
  const secrets: Form["secrets"] = { password: rest.password, url: rest.url, "bastion.passphrase": bastion?.passphrase };
  for (const [name, password] of Object.entries(rest.secretOptions ?? {})) secrets[`secretOptions.${name}`] = password;
  const fields = fieldsOf(vendorOf(type));
  for (const [name, text] of Object.entries(rest.options ?? {})) {
    // The server knows a secret option only by a name such as "token". A vendor may have others.
    const secret = /^\$\{secret\.([\w.-]+)\}$/.exec(text)?.[1];
    if (secret && fields.some(({ at }) => at === `secretOptions.${name}`)) secrets[`secretOptions.${name}`] = { secret };
    else texts[`options.${name}`] = text;
  }
  return { type, texts, secrets };
}

/** The values whose places start with a prefix, by the rest of their places. */
export function under<Value>(prefix: string, values: Partial<Record<string, Value>>): [string, Value][] {
  return Object.entries(values).flatMap(([at, value]) =>
    at.startsWith(prefix) && value !== undefined ? [[at.slice(prefix.length), value]] : [],
  );
}

const TLS_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"] as const;

export function connectionOf({ type, texts, secrets }: Form): Connection {
  if (type === WHOLE_URL) return { url: secrets.url };
  const text = (at: TextPlace) => texts[at]?.trim() || undefined;
  const mode = TLS_MODES.find((known) => known === text("tls.mode"));
  const options = Object.fromEntries(under("options.", texts));
  return {
    type,
    ...{ host: text("host"), port: text("port"), database: text("database"), user: text("user"), password: secrets.password },
    path: text("path")?.replace(`${type}://`, ""), // a bucket's URL may be pasted whole
    tls: { mode, rootCert: text("tls.rootCert"), cert: text("tls.cert"), key: text("tls.key") },
    bastion: {
      login: text("bastion.login"),
      key: text("bastion.key"),
      knownHosts: text("bastion.knownHosts"),
      passphrase: secrets["bastion.passphrase"],
    },
    // A mode that is none of the list, such as a secret's name, stays as it is written.
    options: mode ? options : { sslmode: text("tls.mode") ?? "", ...options },
    secretOptions: Object.fromEntries(under("secretOptions.", secrets)),
  };
}

/** The way to sign in that suits what is filled in best. */
export function loginOf(form: Form): FieldGroup | undefined {
  const fit = ({ fields }: FieldGroup) => fields.reduce((sum, field) => sum + (isFilled(form, field) ? 1 : -0.1), 0);
  const logins = vendorOf(form.type).logins ?? [];
  return logins.some((login) => fit(login) > 0) ? logins.toSorted((a, b) => fit(b) - fit(a))[0] : logins[0];
}

/** Empties the fields of the other ways to sign in. */
export function withLogin(form: Form, login: FieldGroup): Form {
  const next = { ...form, texts: { ...form.texts }, secrets: { ...form.secrets } };
  for (const { at } of vendorOf(form.type).logins?.flatMap(({ fields }) => fields) ?? []) {
    if (login.fields.some((field) => field.at === at)) continue;
    if (isSecret(at)) delete next.secrets[at];
    else delete next.texts[at];
  }
  return next;
}

/** A password that the file spells out belongs to its place there, so a copy cannot have it. */
export const copyOf = (form: Form): Form => ({
  ...form,
  secrets: Object.fromEntries(Object.entries(form.secrets).filter(([, password]) => password?.secret)),
});
