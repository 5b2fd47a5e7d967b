package sqltext

// Language is the SQL that users write, where that is not the warehouse's own.
// It turns their text into the warehouse's, or names what it cannot.
type Language interface {
	// Lexicon says how the language's text is cut into tokens.
	Lexicon() Lexicon
	// Split cuts a script into statements, as the function Split does.
	Split(script string) []string
	// Statement gives the statements that do the work of one. There may be none.
	Statement(statement string) ([]string, error)
	// Query translates a SELECT that will become part of a larger statement.
	Query(query string) (string, error)
	// Expression translates a value or a condition.
	Expression(expression string) (string, error)
	// Fit adapts a translated statement to the tables as they are when its turn
	// comes, and gives the statements to run in its place. There may be none.
	Fit(translated string, ask Ask) ([]string, error)
	// Inline writes out the macros that translated text calls. The result is
	// what a warehouse is sent: it needs nothing of the session, even as a view.
	Inline(translated string) string
	// Prelude defines those macros instead, for a reader who is shown the text
	// and may run it. Stored is set if the text outlives the session, as a view does.
	Prelude(translated string, stored bool) []string
}

// SwapSpare is the name that a table has halfway through a translated SWAP WITH.
const SwapSpare = "_mr_swapping"

// Ask gives the rows of a query in the warehouse's own dialect, as text.
type Ask func(query string) ([][]string, error)

// Native is the Language of SQL that is in the warehouse's own dialect.
type Native struct{ Own Lexicon }

// Lexicon implements Language.
func (n Native) Lexicon() Lexicon { return n.Own }

// Fit implements Language.
func (Native) Fit(translated string, _ Ask) ([]string, error) { return []string{translated}, nil }

// Inline implements Language.
func (Native) Inline(translated string) string { return translated }

// Split implements Language.
func (n Native) Split(script string) []string { return n.Own.Split(script) }

// Statement implements Language.
func (Native) Statement(statement string) ([]string, error) { return []string{statement}, nil }

// Query implements Language.
func (Native) Query(query string) (string, error) { return query, nil }

// Expression implements Language.
func (Native) Expression(expression string) (string, error) { return expression, nil }

// Prelude implements Language.
func (Native) Prelude(string, bool) []string { return nil }
