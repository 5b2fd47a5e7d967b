package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/project"
)

func (a *app) userCommand() *cobra.Command {
	const onlyName = "only the user's name; the password comes from a prompt or from standard input"
	command := &cobra.Command{
		Use: "user", Short: "Say who may sign in to the server", Args: unknownCommand,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	add := &cobra.Command{Use: "add NAME", Short: "Add a user, with a password from a prompt or from standard input", Args: arguments(1, 1, onlyName)}
	role := add.Flags().String("role", string(account.Viewer), "the user's `ROLE`: viewer, runner, editor or admin")
	add.RunE = a.onAccounts(func(ctx context.Context, accounts *account.Accounts, args []string) error {
		return a.addUser(ctx, accounts, args[0], *role)
	})
	command.AddCommand(add,
		&cobra.Command{Use: "list", Short: "List the users", Args: arguments(0, 0, "no arguments"), RunE: a.onAccounts(a.listUsers)},
		&cobra.Command{Use: "passwd NAME", Short: "Set a user's password, and end their sessions", Args: arguments(1, 1, onlyName), RunE: a.onAccounts(a.setPassword)},
		&cobra.Command{Use: "role NAME ROLE", Short: "Make a user a viewer, runner, editor or admin", Args: arguments(2, 2, "the user's name and a role"), RunE: a.onAccounts(a.setRole)},
		&cobra.Command{Use: "remove NAME", Short: "Remove a user, with their sessions and tokens", Args: arguments(1, 1, "the user's name"), RunE: a.onAccounts(a.removeUser)},
	)
	return command
}

// onAccounts works on the store itself, so it needs no server and no login.
func (a *app) onAccounts(work func(context.Context, *account.Accounts, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		return a.withHistory(command.Context(), func(_ *project.Project, runs *history.Store) error {
			return work(command.Context(), account.New(runs.DB, account.Options{}), args)
		})
	}
}

func recordCommand(ctx context.Context, accounts *account.Accounts, action, target, detail string) error {
	err := accounts.Record(ctx, account.AuditEntry{Via: string(account.ByCommand), Action: action, Target: target, Outcome: account.Done, Detail: detail})
	if err != nil {
		return fmt.Errorf("the change is made, but is not in the audit log: %w", err)
	}
	return nil
}

// userChanged records a change and tells of it.
func (a *app) userChanged(ctx context.Context, accounts *account.Accounts, action string, user account.User, sentence string) error {
	if err := recordCommand(ctx, accounts, action, user.Name, sentence); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(struct {
			outcome
			User account.User `json:"user"`
		}{outcomeOf(nil), user})
	}
	a.printf("%s\n", sentence)
	return nil
}

func (a *app) addUser(ctx context.Context, accounts *account.Accounts, name, roleName string) error {
	role, err := account.ParseRole(roleName)
	if err != nil {
		return err
	}
	password, err := a.askSecret(ctx, "the new user's password")
	if err != nil {
		return err
	}
	user, err := accounts.Add(ctx, name, password, role)
	if err != nil {
		return err
	}
	return a.userChanged(ctx, accounts, "add-user", user, fmt.Sprintf("Added %s as %s.", user.Name, user.Role))
}

func (a *app) setPassword(ctx context.Context, accounts *account.Accounts, args []string) error {
	user, err := accounts.User(ctx, args[0]) // before anything is typed
	if err != nil {
		return err
	}
	password, err := a.askSecret(ctx, user.Name+"'s new password")
	if err != nil {
		return err
	}
	if user, err = accounts.Change(ctx, user.Name, "", &password); err != nil {
		return err
	}
	return a.userChanged(ctx, accounts, "change-user", user, fmt.Sprintf("Set the password of %s, and ended their sessions.", user.Name))
}

func (a *app) setRole(ctx context.Context, accounts *account.Accounts, args []string) error {
	role, err := account.ParseRole(args[1])
	if err != nil {
		return err
	}
	user, err := accounts.Change(ctx, args[0], role, nil)
	if err != nil {
		return err
	}
	return a.userChanged(ctx, accounts, "change-user", user, fmt.Sprintf("Gave %s the role %s.", user.Name, user.Role))
}

func (a *app) removeUser(ctx context.Context, accounts *account.Accounts, args []string) error {
	user, err := accounts.User(ctx, args[0])
	if err == nil {
		err = accounts.Remove(ctx, user.Name)
	}
	if err != nil {
		return err
	}
	return a.userChanged(ctx, accounts, "remove-user", user, fmt.Sprintf("Removed %s, with their sessions and tokens.", user.Name))
}

func (a *app) listUsers(ctx context.Context, accounts *account.Accounts, _ []string) error {
	users, err := accounts.Users(ctx)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(map[string]any{"users": orEmpty(users)})
	case len(users) == 0:
		a.console.Notice("There are no users yet. The server's first start makes " + account.FirstAdmin + ".")
		return nil
	}
	out := newTable(a.Stdout, "user", "role", "signs in by", "added")
	for _, user := range users {
		by := user.Issuer
		if by == "" {
			by = "password"
		}
		out.add(user.Name, string(user.Role), by, instant(user.Created))
	}
	return out.flush()
}
