package datafile

import (
	"bytes"
	"errors"
	"slices"
)

const sampleRows = 100

// sampled is a record that was read ahead, or the error in its place.
type sampled struct {
	Record
	err *RowError
}

// takeFirst gives the next of the records that were read ahead. There must be one.
func takeFirst(ahead *[]sampled) (*Record, error) {
	first := &(*ahead)[0]
	if *ahead = (*ahead)[1:]; first.err != nil {
		return nil, first.err
	}
	return &first.Record, nil
}

func keep(record *Record) sampled {
	kept := sampled{Record: Record{Line: record.Line, Fields: slices.Clone(record.Fields)}}
	for i := range kept.Fields {
		kept.Fields[i].Text = bytes.Clone(kept.Fields[i].Text)
	}
	return kept
}

// sample reads the first records that have anything in them, or that may be a row of one column.
func sample(next func() (*Record, error)) ([]sampled, error) { return readAhead(next, sampleRows) }

// readAhead stops early at mostSampled bytes, but not before it is known whether there is a second record.
func readAhead(next func() (*Record, error), most int) (rows []sampled, _ error) {
	const fieldSize = 32
	for size := 0; len(rows) < most && (size < mostSampled || len(rows) < 2); {
		record, err := next()
		switch bad, isBadRow := errors.AsType[*RowError](err); {
		case isBadRow:
			size += len(bad.Text)
			if rows = append(rows, sampled{Record: Record{Line: bad.Line}, err: bad}); bad.Final {
				return rows, nil
			}
		case isEOF(err):
			return rows, nil
		case err != nil:
			return rows, err
		case filledWidth(record.Fields) > 0 || len(record.Fields) == 1:
			rows = append(rows, keep(record))
			for _, field := range record.Fields {
				size += fieldSize + len(field.Text)
			}
		}
	}
	return rows, nil
}

// withoutBlanks leaves out the rows that have nothing in them.
func withoutBlanks(rows []sampled) []sampled {
	return slices.DeleteFunc(slices.Clone(rows), func(row sampled) bool { return row.err == nil && filledWidth(row.Fields) == 0 })
}
