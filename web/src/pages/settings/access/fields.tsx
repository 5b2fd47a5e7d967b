import { ROLES, type Role } from "../../../shell/session";
import { Field, Input, Select } from "../../../ui/Field";

export const ROLE_TITLES: Record<Role, string> = { viewer: "Viewer", runner: "Runner", editor: "Editor", admin: "Admin" };

const RIGHTS: Record<Role, string> = {
  viewer: "Reads jobs, runs, schedules and the status of syncs.",
  runner: "Reads, and also launches, cancels and resumes runs, and pauses schedules.",
  editor: "Runs jobs, changes files and secrets, and uses SQL and Git. Trust an editor as you would a shell on the server.",
  admin: "Does all that an editor does, and manages users, tokens and agents.",
};

export function RoleField({ value, highest = "admin", onChange }: { value: Role; highest?: Role; onChange: (role: Role) => void }) {
  const options = ROLES.slice(0, ROLES.indexOf(highest) + 1).map((role) => [role, ROLE_TITLES[role]] as const);
  return (
    <Field label="Role" hint={RIGHTS[value]}>
      <Select options={options} value={value} onChange={onChange} />
    </Field>
  );
}

export function NewPasswordField({ label, value, onChange }: { label: string; value: string; onChange: (password: string) => void }) {
  return (
    <Field label={label} hint="8 characters or more.">
      <Input type="password" autoComplete="new-password" required minLength={8} value={value} onChange={onChange} />
    </Field>
  );
}
