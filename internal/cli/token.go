package cli

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/fault"
)

type tokenFlags struct{ user, role, expires string }

func (a *app) tokenCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "token", Short: "Keep the tokens with which programs call the server's API", Args: unknownCommand,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	var f tokenFlags
	create := &cobra.Command{
		Use: "create NAME", Short: "Make a token, and print it this once", Args: arguments(1, 1, "a name that says what the token is for"),
		Example: "  millrace token create airflow --user admin --role runner --expires 90d",
		RunE: a.onAccounts(func(ctx context.Context, accounts *account.Accounts, args []string) error {
			return a.createToken(ctx, accounts, args[0], f)
		}),
	}
	create.Flags().StringVar(&f.user, "user", "", "the `NAME` of the user whom it stands for")
	create.Flags().StringVar(&f.role, "role", "", "its `ROLE`, no higher than the user's (default: the user's)")
	create.Flags().StringVar(&f.expires, "expires", "", "`WHEN` it ends: a time from now such as 12h or 90d, or a date (default: never)")
	list := &cobra.Command{
		Use: "list", Short: "List the tokens", Args: arguments(0, 0, "no arguments"),
		RunE: a.onAccounts(func(ctx context.Context, accounts *account.Accounts, _ []string) error {
			return a.listTokens(ctx, accounts, f.user)
		}),
	}
	list.Flags().StringVar(&f.user, "user", "", "only those of the user `NAME`")
	command.AddCommand(create, list, &cobra.Command{Use: "revoke ID", Short: "Revoke a token", Args: arguments(1, 1, "the token's ID"), RunE: a.onAccounts(a.revokeToken)})
	return command
}

// parseExpiry is parseMoment with its times counted forwards.
func parseExpiry(text string, now time.Time) (time.Time, error) {
	at, err := parseMoment("--expires", text, now)
	if _, notSpan := time.ParseDuration(text); err == nil && (notSpan == nil || wholeDays.MatchString(text)) {
		return now.Add(now.Sub(at)), nil
	} else if err != nil {
		return at, fault.Usagef("--expires takes a time from now such as 12h or 90d, or a date such as 2030-01-31")
	}
	return at, nil
}

func (a *app) createToken(ctx context.Context, accounts *account.Accounts, name string, f tokenFlags) error {
	if f.user == "" {
		return fault.Usagef("say with --user whom the token stands for; %s user list names them", a.Program)
	}
	expires, err := parseExpiry(f.expires, time.Now())
	if err != nil {
		return err
	}
	issued, err := accounts.NewToken(ctx, account.Token{Name: name, User: f.user, Role: account.Role(f.role), Expires: expires})
	if err != nil {
		return err
	}
	if err := recordCommand(ctx, accounts, "create-token", issued.User, issued.Describe()); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(struct {
			outcome
			account.IssuedToken
		}{outcomeOf(nil), issued})
	}
	a.console.Notice(fmt.Sprintf("Made %s. It cannot be shown again.", issued.Describe()))
	a.printf("%s\n", issued.Text)
	return nil
}

func (a *app) listTokens(ctx context.Context, accounts *account.Accounts, user string) error {
	tokens, err := accounts.Tokens(ctx, user)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(map[string]any{"tokens": orEmpty(tokens)})
	case len(tokens) == 0:
		a.console.Notice("There are no tokens.")
		return nil
	}
	orNever := func(at time.Time) string {
		if at.IsZero() {
			return "never"
		}
		return instant(at)
	}
	out := newTable(a.Stdout, "id", "name", "user", "role", "expires", "last used")
	for _, t := range tokens {
		out.add(strconv.FormatInt(t.ID, 10), t.Name, t.User, string(t.Role), orNever(t.Expires), orNever(t.LastUsed))
	}
	return out.flush()
}

func (a *app) revokeToken(ctx context.Context, accounts *account.Accounts, args []string) error {
	id, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil { // not repeated, as it may be the token itself
		return fault.Usagef("give the token's ID, which %s token list shows", a.Program)
	}
	token, err := accounts.Revoke(ctx, id, "")
	if err != nil {
		return err
	}
	if err := recordCommand(ctx, accounts, "revoke-token", token.User, token.Describe()); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(struct {
			outcome
			account.Token
		}{outcomeOf(nil), token})
	}
	a.printf("Revoked %s.\n", token.Describe())
	return nil
}
