package duckdb

/*
// From duckdb.h. The bindings link these without wrapping them.
void *duckdb_create_task_state(void *database);
void duckdb_execute_tasks_state(void *state);
void duckdb_finish_execution(void *state);
void duckdb_destroy_task_state(void *state);
*/
import "C"

import (
	"sync"
	"time"
	"unsafe"
)

// soloTime is how long a statement runs before workers join it.
const soloTime = time.Millisecond

// workers stand in for DuckDB's background threads, and run only while a
// statement does. A caller whose task a thread has taken spins until it is
// done: in parallel loads, where each caller has one task and a core of its
// own, that would waste a quarter of the processor time.
type workers struct {
	database unsafe.Pointer
	count    int
	running  sync.WaitGroup

	mu         sync.Mutex
	statements int
	dismiss    func()
}

// assist makes workers available until the function that it returns is called.
func (w *workers) assist() (done func()) {
	joined := make(chan struct{})
	timer := time.AfterFunc(soloTime, func() {
		w.enter()
		close(joined)
	})
	return func() {
		if !timer.Stop() {
			<-joined
			w.leave()
		}
	}
}

func (w *workers) enter() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.statements++; w.statements > 1 {
		return
	}
	state, dismissed := C.duckdb_create_task_state(w.database), make(chan struct{})
	w.dismiss = func() { close(dismissed) }
	w.running.Go(func() {
		defer C.duckdb_destroy_task_state(state)
		ended := make(chan struct{})
		for range w.count {
			go func() {
				C.duckdb_execute_tasks_state(state)
				ended <- struct{}{}
			}()
		}
		<-dismissed
		// The call to wake may reach a worker of a later shift instead.
		for left := w.count; left > 0; {
			C.duckdb_finish_execution(state)
			select {
			case <-ended:
				left--
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
}

func (w *workers) leave() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.statements--; w.statements == 0 {
		w.dismiss()
	}
}
