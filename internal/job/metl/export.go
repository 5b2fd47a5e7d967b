package metl

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// This file holds the shapes of Matillion ETL's JSON, as far as they matter.

// exportFile has the keys of every kind of container; a file sets some of them.
type exportFile struct {
	DBEnvironment, Environment            lenient
	JobsTree                              *folder
	OrchestrationJobs, TransformationJobs keyed[*oldJob]
	Variables                             []definition
	Environments                          []environment
	// Job and Info make a file of a Git repository.
	Job  *oldJob
	Info jobInfo
	// Objects are shared jobs, or jobs that the REST API exported.
	Objects []struct {
		Metadata                              *sharedMetadata
		OrchestrationJobs, TransformationJobs keyed[*oldJob]
		JobObject                             *oldJob
		Info                                  jobInfo
		Path                                  []string
	}
}

type folder struct {
	Name     string
	Children []folder
	Jobs     []jobInfo
}

type jobInfo struct {
	ID                      int64
	Name, Description, Type string
}

type environment struct {
	Name                      string
	Database, DefaultDatabase string
	Schema, DefaultSchema     string
	Variables                 map[string]lenient
}

type sharedMetadata struct {
	Identifier struct {
		PackageName, Name string
		Revision          int
	}
	Description      string
	RootJobReference struct {
		Name              string
		ParameterMetadata []sharedParameter
	}
}

type sharedParameter struct {
	Slot                                                 int
	VariableName, VariableType, DisplayName, Description string
	DefaultValue                                         []struct{ Values keyed[lenient] }
	Required                                             bool
}

type oldJob struct {
	ID         int64
	Name       string // in early exports
	Components keyed[oldComponent]
	Connectors keyed[connector]

	UnconditionalConnectors, SuccessConnectors, FailureConnectors keyed[connector]
	TrueConnectors, FalseConnectors, IterationConnectors          keyed[connector]

	Variables keyed[struct {
		Definition definition
		Value      lenient
	}]
	Grids keyed[oldGrid]
	Notes keyed[struct {
		X, Y, Width, Height float64
		Text, Colour        string
	}]
}

type oldGrid struct {
	Definition definition
	Values     []struct{ Values keyed[lenient] }
}

type connector struct{ SourceID, TargetID int64 }

// definition declares a variable, a grid or a grid's column.
type definition struct {
	Name, Type, Scope, Description, Visibility string
	Definitions                                []definition
}

type oldComponent struct {
	ID, ImplementationID int64
	X, Y                 float64
	ActivationStatus     string
	Parameters           keyed[parameter]
	ExportMappings       keyed[struct{ FromName, MapTo string }]
}

// nameSlot is the parameter that holds a component's name.
const nameSlot = 1

func (c oldComponent) label() string { return c.parameter(nameSlot).first() }

func (c oldComponent) parameter(slot int) parameter {
	for _, p := range c.Parameters {
		if p.number() == slot {
			return p.value
		}
	}
	return parameter{}
}

// settings are the parameters besides the name.
func (c oldComponent) settings() keyed[parameter] {
	return slices.DeleteFunc(slices.Clone(c.Parameters), func(p entry[parameter]) bool { return p.number() == nameSlot })
}

// parameter is always a table: a single value is its first cell.
type parameter struct {
	Name     string
	Visible  *bool
	Elements keyed[row]
}

type row struct {
	Values   keyed[cell]
	Elements keyed[row]
}

type cell struct {
	Type  string
	Value lenient
}

// isStale holds for a parameter that the component's mode does not use.
func (p parameter) isStale() bool { return p.Visible != nil && !*p.Visible }

func (p parameter) firstCell() cell {
	if len(p.Elements) == 0 || len(p.Elements[0].value.Values) == 0 {
		return cell{}
	}
	return p.Elements[0].value.Values[0].value
}

func (p parameter) first() string { return string(p.firstCell().Value) }

func (p parameter) isGridBinding() bool { return p.firstCell().Type == "GRID" }

func (p parameter) width() (widest int) {
	for _, r := range p.Elements {
		widest = max(widest, len(r.value.cells()))
	}
	return widest
}

func (r row) cells() []string {
	return positional(r.Values, func(c cell) string { return string(c.Value) })
}

// maxGap keeps a damaged slot number from making a huge row.
const maxGap = 100

// positional puts each value at the place that its number gives, from 1.
func positional[T any](values keyed[T], text func(T) string) []string {
	var texts []string
	for _, v := range values {
		if gap := v.number() - 1 - len(texts); gap > 0 && gap < maxGap {
			texts = append(texts, make([]string, gap)...)
		}
		texts = append(texts, text(v.value))
	}
	return texts
}

// lenient is text that may also be written as a number, a boolean or null.
type lenient string

func (l *lenient) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || string(data) == "null" {
		return json.Unmarshal(data, (*string)(l))
	}
	*l = lenient(data)
	return nil
}

// keyed is a JSON object in the order of its keys, numbers by their value. An
// array is read as if its keys counted from 1.
type keyed[T any] []entry[T]

type entry[T any] struct {
	key   string
	value T
}

func (e entry[T]) number() int {
	n, _ := strconv.Atoi(e.key) // zero for a name
	return n
}

// UnmarshalJSON decodes one value at a time, since encoding/json would go on after a wrong one.
func (k *keyed[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' && data[0] != '{' {
		return json.Unmarshal(data, new(map[string]T)) // which only null passes
	}
	in := json.NewDecoder(bytes.NewReader(data))
	_, _ = in.Token() // the data is valid
	var entries keyed[T]
	for most, what := longestList((*T)(nil)); in.More(); {
		if len(entries) == most {
			return fmt.Errorf("it has more than %d %s; split them in Matillion ETL, and export again", most, what)
		}
		e := entry[T]{key: strconv.Itoa(len(entries) + 1)}
		if data[0] == '{' {
			key, _ := in.Token() // likewise
			e.key, _ = key.(string)
		}
		if err := in.Decode(&e.value); err != nil {
			return err
		}
		entries = append(entries, e)
	}
	if data[0] == '{' {
		slices.Reverse(entries) // of a repeated key, the last counts
		slices.SortStableFunc(entries, func(a, b entry[T]) int {
			return cmp.Or(cmp.Compare(a.number(), b.number()), strings.Compare(a.key, b.key))
		})
	}
	*k = slices.CompactFunc(entries, func(a, b entry[T]) bool { return a.key == b.key })
	return nil
}
