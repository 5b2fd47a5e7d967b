package spill

import (
	"bytes"
	"container/heap"
	"errors"
	"io"
	"slices"
)

const sorterMemory = 8 << 20

// Sorter puts records in the order of their bytes. The zero value is empty.
type Sorter struct {
	data    []byte
	waiting [][2]int
	// tape has the sorted runs, and ends the offset at which each ends.
	tape Tape
	ends []int64
}

// Add takes a copy of a record.
func (s *Sorter) Add(record []byte) error {
	s.data, s.waiting = append(s.data, record...), append(s.waiting, [2]int{len(s.data), len(s.data) + len(record)})
	if len(s.data)+16*len(s.waiting) < sorterMemory {
		return nil
	}
	return s.endRun()
}

func (s *Sorter) endRun() error {
	if len(s.waiting) == 0 {
		return nil
	}
	slices.SortFunc(s.waiting, func(a, b [2]int) int { return bytes.Compare(s.data[a[0]:a[1]], s.data[b[0]:b[1]]) })
	for _, at := range s.waiting {
		if err := s.tape.Add(s.data[at[0]:at[1]]); err != nil {
			return err
		}
	}
	s.data, s.waiting, s.ends = s.data[:0], s.waiting[:0], append(s.ends, s.tape.End())
	return nil
}

// Each visits all records so far in order. One is valid only during its call.
func (s *Sorter) Each(visit func(record []byte) error) error {
	if err := s.endRun(); err != nil {
		return err
	}
	s.data, s.waiting = nil, nil
	var runs readers
	var from int64
	for _, end := range s.ends {
		r := s.tape.reader(from, end)
		if err := r.next(); err != nil {
			return err
		}
		runs, from = append(runs, r), end
	}
	for heap.Init(&runs); len(runs) > 0; {
		if err := visit(runs[0].Bytes); err != nil {
			return err
		}
		switch err := runs[0].next(); {
		case errors.Is(err, io.EOF):
			heap.Pop(&runs)
		case err != nil:
			return err
		default:
			heap.Fix(&runs, 0)
		}
	}
	return nil
}

// Close frees the memory and the file.
func (s *Sorter) Close() {
	s.tape.Close()
	*s = Sorter{}
}

// readers is a heap.
type readers []*reader

func (h readers) Len() int           { return len(h) }
func (h readers) Less(i, j int) bool { return bytes.Compare(h[i].Bytes, h[j].Bytes) < 0 }
func (h readers) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (*readers) Push(any)            { panic("a merge gains no runs") }

func (h *readers) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
