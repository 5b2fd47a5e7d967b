package orchestrate

import (
	"cmp"
	"slices"
)

// A resumed run does its new work after all that the earlier one finished. So a
// variable that several branches or passes add to is first brought to where the
// earlier run left it, and what is run again adds to that.

// kept lists, in the order they were made, the assignments of the steps inside
// m that will be taken over. With deep it looks into those that go on inside.
func (m *memory) kept(job string, deep bool) []*assignment {
	var all []*assignment
	var gather func(m *memory, own bool)
	gather = func(m *memory, own bool) {
		current := m.currentChildren()
		for key, child := range m.children {
			own := own && key.job == job
			switch {
			case !current[child]:
			case child.finished && !child.Redo:
				for i := range child.Assignments {
					if a := &child.Assignments[i]; own || !a.Own {
						all = append(all, a)
					}
				}
			case deep:
				gather(child, own && child.Plan != nil && !child.Plan.Call)
			}
		}
	}
	if m != nil {
		gather(m, true)
	}
	slices.SortFunc(all, func(a, b *assignment) int { return cmp.Compare(a.Time, b.Time) })
	return all
}

// currentChildren tells which steps come after none that will run again.
func (m *memory) currentChildren() map[*memory]bool {
	byName := map[string]*memory{}
	for key, child := range m.children {
		byName[key.component] = child
	}
	current := map[*memory]bool{}
	var isCurrent func(*memory) bool
	isCurrent = func(child *memory) bool {
		if _, known := current[child]; !known {
			current[child] = false
			current[child] = !slices.ContainsFunc(child.After, func(name string) bool {
				before := byName[name]
				return before == nil || !isCurrent(before) || !before.Idle && (!before.finished || before.Redo) || before.Run > child.Run
			})
		}
		return current[child]
	}
	for _, child := range m.children {
		isCurrent(child)
	}
	return current
}

// restoreShared is called as a job starts, and for the run's own job covers the environment too.
func (run *Run) restoreShared(b *branch, m *memory) {
	for _, a := range m.kept(b.frame.Path, true) {
		run.restore(b, a, func(h home) bool { return h.shared })
	}
}

// restoreCopied is called as a sequential iterator starts.
func (s *Step) restoreCopied() {
	for _, a := range s.memory.kept(s.branch.frame.Path, false) {
		s.run.restore(s.branch, a, func(h home) bool { return !h.shared })
	}
}

// restore applies an assignment once. It passes over a variable that has been
// removed or retyped since, or that a later step has set already.
func (run *Run) restore(b *branch, a *assignment, wanted func(home) bool) (h home, found bool) {
	run.mu.Lock()
	defer run.mu.Unlock()
	if !a.Own {
		b = &branch{frame: new(frame), outer: b.outer}
	}
	h, found = view{run: run, branch: b}.find(a.Name)
	now, value := h.cells[a.Name], a.Value
	if !found || now.value.Type != value.Type || len(now.value.Columns) != len(value.Columns) {
		return h, false
	}
	if a.restored || !wanted(h) || now.set > a.Time {
		return h, true
	}
	if a.restored = true; a.Appended {
		value.Rows, value.Lost = slices.Concat(now.value.Rows, value.Rows), value.Lost || now.value.Lost
		value.Taint = value.Taint.With(now.value.Taint)
	}
	h.store(*a, value)
	return h, true
}

// reassign gives a step that is taken over one of its assignments.
func (s *Step) reassign(a *assignment) {
	if h, found := s.run.restore(s.branch, a, func(home) bool { return true }); found {
		s.run.mu.Lock()
		defer s.run.mu.Unlock()
		s.note(s.branch, h, *a)
	}
}
