package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/sqltext"
	"github.com/millrace/millrace/internal/warehouse"
)

// Language is that of the SQL which users write.
func (s *Step) Language() sqltext.Language { return s.run.language() }

// Language is that of the SQL which users write.
func (db *Warehouse) Language() sqltext.Language { return db.step.Language() }

// script holds, for each statement that a user wrote, those that do its work.
type script [][]string

// translate does the whole script first, so that none of it runs if some cannot.
func (s *Step) translate(text string) (script, error) {
	written := s.Language().Split(text)
	translated := make(script, len(written))
	for i, statement := range written {
		var err error
		if translated[i], err = s.Language().Statement(statement); err != nil {
			return nil, translated.blame(i, err)
		}
		if words := s.Language().Lexicon().Code(statement); len(translated[i]) == 0 {
			s.passOver(words[:min(2, len(words))])
		}
	}
	return translated, nil
}

func (s *Step) passOver(words []sqltext.Token) {
	var name []string
	for _, word := range words {
		if word.Kind == sqltext.Word {
			name = append(name, strings.ToUpper(word.Text))
		}
	}
	if note := "passed over " + strings.Join(name, " ") + ", which has no effect here"; !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

func (sc script) blame(i int, err error) error {
	if len(sc) > 1 {
		return fmt.Errorf("statement %d of %d: %w", i+1, len(sc), err)
	}
	return err
}

// CheckSQL finds what cannot be translated in the script that a field gives.
func (s *Step) CheckSQL(field, text string) error {
	if _, err := s.translate(text); err != nil {
		return s.Errorf(field, "%v", err)
	}
	return nil
}

// Run runs a script until a statement fails, and returns the rows written.
func (db *Warehouse) Run(ctx context.Context, text string) (rows int64, err error) {
	translated, err := db.step.translate(text)
	if err != nil {
		return 0, err
	}
	return db.runScript(ctx, translated)
}

func (db *Warehouse) runScript(ctx context.Context, translated script) (rows int64, err error) {
	for i, statements := range translated {
		for _, statement := range statements {
			effect := db.Dialect.Lexicon.EffectOf(statement)
			if ends := effect == sqltext.Commit || effect == sqltext.Rollback; ends && !db.InTransaction() && db.Language().Lexicon() == sqltext.Snowflake {
				continue // Snowflake allows either when there is nothing to end
			}
			written, err := db.execTranslated(ctx, statement)
			if err != nil {
				return rows, translated.blame(i, err)
			}
			rows += written
		}
	}
	return rows, nil
}

// Ask runs a script and returns the result of its last statement.
func (db *Warehouse) Ask(ctx context.Context, text string, quota Quota) (Answer, error) {
	translated, err := db.step.translate(text)
	if err != nil {
		return Answer{}, err
	}
	if len(translated) == 0 {
		return Answer{}, errors.New("the query is empty")
	}
	last := &translated[len(translated)-1]
	if len(*last) == 0 {
		_, err := db.runScript(ctx, translated)
		return Answer{}, err
	}
	query := (*last)[len(*last)-1]
	*last = (*last)[:len(*last)-1]
	if _, err := db.runScript(ctx, translated); err != nil {
		return Answer{}, err
	}
	return db.Query(ctx, query, quota)
}

// execTranslated runs a statement that comes of the user's own SQL.
func (db *Warehouse) execTranslated(ctx context.Context, translated string) (rows int64, err error) {
	statements, err := db.Language().Fit(translated, func(query string) (texts [][]string, err error) {
		err = db.send(ctx, query, func() (err error) {
			texts, err = warehouse.Texts(ctx, db.pin.conn, query)
			return err
		})
		return texts, err
	})
	if err != nil {
		db.log(translated)
		return 0, err
	}
	for _, statement := range statements {
		written, err := db.exec(ctx, statement)
		if err != nil {
			return rows, err
		}
		rows += written
	}
	return rows, nil
}
