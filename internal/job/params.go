package job

// Params are the checked and expanded parameters of a component, or the cells
// of one row. Asking for a key that is not set gives the zero value.
type Params struct {
	at     place
	values map[string]value
}

type value struct {
	at    place
	text  string
	isSQL bool
	list  []string
	rows  []Params
}

// Text returns a scalar. A choice comes in the spelling that the spec gives first.
func (p Params) Text(key string) string { return p.values[key].text }

// Flag returns a Flag field.
func (p Params) Flag(key string) bool { return p.values[key].text == yes }

// List returns a List field.
func (p Params) List(key string) []string { return p.values[key].list }

// Rows returns a Rows field.
func (p Params) Rows(key string) []Params { return p.values[key].rows }

// IsSQL tells which of the two an Operand is.
func (p Params) IsSQL(key string) bool { return p.values[key].isSQL }

// FreeSQL returns all the SQL that the user wrote in the parameters.
func (p Params) FreeSQL() []string {
	var texts []string
	for _, v := range p.values {
		if v.isSQL {
			texts = append(texts, v.text)
		}
		for _, row := range v.rows {
			texts = append(texts, row.FreeSQL()...)
		}
	}
	return texts
}

// Errorf pins an error to a field, or to the whole component if key is "".
func (p Params) Errorf(key, format string, args ...any) Finding {
	at := p.at
	if v, ok := p.values[key]; ok {
		at = v.at
	}
	return at.finding(Error, InvalidValue, format, args...)
}
