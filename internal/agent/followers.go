package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/fleet"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/sleep"
	"github.com/millrace/millrace/internal/storage"
)

// followers are the syncs that the agent follows. They are noted in a file, and go on after a restart.
type followers struct {
	agent *Agent
	life  context.Context //nolint:containedctx // they outlive each command

	mu     sync.Mutex
	bySlot map[string]*follower
}

// follower keeps one sync going.
type follower struct {
	definition fleet.Definition
	news       *news
	cancel     context.CancelFunc
	// failed is closed at the first failure, and ended when nothing is running any more.
	failed, ended chan struct{}
	result        *replicate.Result
	err           error
}

// notes is what the file has.
type notes struct {
	Version int                `json:"version"`
	Syncs   []fleet.Definition `json:"syncs"`
}

const notesVersion = 1

func (a *Agent) notesFile() string { return filepath.Join(a.Dir, project.StateFolder, "agent.json") }

func loadFollowers(ctx context.Context, a *Agent) (*followers, error) {
	all := &followers{agent: a, life: ctx, bySlot: map[string]*follower{}}
	var noted notes
	switch data, err := os.ReadFile(a.notesFile()); {
	case errors.Is(err, fs.ErrNotExist):
		return all, all.save() // which shows now whether it can
	case err != nil:
		return nil, err
	case json.Unmarshal(data, &noted) == nil && noted.Version <= notesVersion:
	case noted.Version > notesVersion: // which is read even if other keys are not
		return nil, fault.Usagef("%s is in a newer format than version %d, which this Millrace knows; upgrade Millrace", a.notesFile(), notesVersion)
	default:
		a.Log.Error("cannot read which syncs to follow, so waiting for the server to say", "file", a.notesFile())
		noted = notes{}
	}
	for _, d := range noted.Syncs {
		all.start(d)
	}
	return all, nil
}

func (all *followers) save() error {
	noted := notes{Version: notesVersion}
	for _, f := range all.bySlot {
		noted.Syncs = append(noted.Syncs, f.definition)
	}
	data, _ := json.Marshal(noted) // it is text and bytes
	if err := storage.WritePrivate(all.agent.notesFile(), data); err != nil {
		return fmt.Errorf("%w; the agent's folder must be writable", err)
	}
	return nil
}

func (all *followers) start(d fleet.Definition) *follower {
	a := all.agent
	ctx, cancel := context.WithCancel(all.life)
	f := &follower{definition: d, news: newNews(a.Log.With("file", d.File)), cancel: cancel, failed: make(chan struct{}), ended: make(chan struct{})}
	all.bySlot[d.Slot()] = f
	go func() {
		defer close(f.ended)
		for pause := time.Duration(0); ctx.Err() == nil; sleep.For(ctx, pause) {
			f.news.log.Info("following", "environment", d.Environment)
			began := time.Now()
			var result *replicate.Result
			task, err := a.task(d)
			if err == nil {
				result, err = a.Site.Run(ctx, task, true, f.news)
			}
			if pause = launch.RestartAfter(pause, time.Since(began)); ctx.Err() != nil {
				f.news.log.Info("stopped")
				return
			}
			if f.news.log.Error("the sync has failed", "error", err, "againIn", pause); !isClosed(f.failed) {
				f.result, f.err = result, err
				close(f.failed)
			}
		}
	}()
	return f
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (f *follower) stop() {
	f.cancel()
	<-f.ended
}

// attend reports on a sync, which it starts unless it is going well as it is defined. It
// returns when that fails or ends, or the context ends, which stops the sync only with errStop.
func (all *followers) attend(ctx context.Context, d fleet.Definition, send func(fleet.Reply)) (*replicate.Result, error) {
	f, err := all.ensure(d)
	if err != nil {
		return nil, err
	}
	defer f.news.relay(send)()
	select {
	case <-f.failed:
		return f.result, f.err
	case <-f.ended:
	case <-ctx.Done():
	}
	if errors.Is(context.Cause(ctx), errStop) {
		f.stop()
	}
	return nil, nil
}

func (all *followers) ensure(d fleet.Definition) (*follower, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if f := all.bySlot[d.Slot()]; f != nil {
		if reflect.DeepEqual(f.definition, d) && !isClosed(f.failed) && !isClosed(f.ended) {
			return f, nil
		}
		f.stop()
	}
	return all.start(d), all.save()
}

// keep stops and forgets all but some.
func (all *followers) keep(slots []string) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	for slot, f := range all.bySlot {
		if !slices.Contains(slots, slot) {
			f.stop()
			delete(all.bySlot, slot)
		}
	}
	return all.save()
}

// goOn starts those that a server has stopped for a moment, and has not come back to.
func (all *followers) goOn() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, f := range all.bySlot {
		if isClosed(f.ended) {
			all.start(f.definition)
		}
	}
}

func (all *followers) stopAll() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, f := range all.bySlot {
		f.stop()
	}
}

func (all *followers) count() int {
	all.mu.Lock()
	defer all.mu.Unlock()
	return len(all.bySlot)
}
