/** A component through its renamings. */
export interface Identity {
  readonly key: number;
  name: string;
}

/** A file knows a component only by its name. These let a form, and what is being typed into it, outlast a new one. */
export class Identities {
  private readonly byName = new Map<string, Identity>();
  private made = 0;

  of(name: string): Identity {
    const identity = this.byName.get(name) ?? { key: this.made++, name };
    this.byName.set(name, identity);
    return identity;
  }

  rename(old: string, name: string): void {
    const identity = this.of(old);
    identity.name = name;
    this.byName.delete(old);
    this.byName.set(name, identity);
  }
}
