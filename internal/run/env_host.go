package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/fleet"
	"github.com/ralph-fanout/ralph-fanout/internal/run/checkout"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/ralph"
	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A host is the real Host.
type host struct {
	setup *setup.Setup
	run   *state.Run
	pool  *worktree.Pool
	fleet *fleet.Runner

	checkout *checkout.Watcher
	tidied   remoteTidy
	examples prompt.Examples
	progress ralph.Log
	// published is the live state as other processes last got it.
	published []byte
	// unreadable are the plan's documents that the user was last warned of.
	unreadable []string
	// diskWasFull says that the run had paused for that.
	diskWasFull bool
}

func (h *host) Begin() (note string, err error) {
	_ = os.Remove(h.setup.Store.Live(h.run.ID)) // an earlier process's
	if note, err = h.setup.Source.Begin(); h.fleet != nil {
		err = errors.Join(err, h.fleet.Site.Save(h.setup.Store))
	}
	return note, err
}

func (h *host) Start() {
	s := h.setup
	h.checkout = checkout.Start(checkout.Options{Repo: s.Repo, Pool: h.pool, Run: h.run, Dir: s.Store.Dir(h.run.ID), Own: []string{s.Progress, s.Spec.Path}})
}

func (h *host) Orders() []state.Order { return h.setup.Store.Receive(h.run.ID) }

func (h *host) Tick(work context.Context, live view.Live) Report {
	// Nothing depends on what other processes are told of the live state, so it is not synced and may fail.
	content, _ := exact.Marshal(live)
	if path := h.setup.Store.Live(h.run.ID); !bytes.Equal(content, h.published) && os.WriteFile(path+".next", content, 0o600) == nil && os.Rename(path+".next", path) == nil {
		h.published = content
	}
	found := h.checkout.Tick()
	r := Report{Writes: found.Writes, Warnings: found.Warnings}
	if h.fleet != nil {
		r.Notes = h.fleet.Notes()
		h.tidyRemoteSoon(work)
	}
	return r
}

func (h *host) BeforeStop(agentStarted bool) Report {
	found := h.checkout.Finish(agentStarted)
	return Report{Writes: found.Writes, Warnings: found.Warnings}
}

func (h *host) AfterStop(work context.Context) (r Report) {
	if err := h.dropRefs(context.WithoutCancel(work)); err != nil {
		r.Warnings = append(r.Warnings, "could not remove the refs of landed work: "+err.Error())
	}
	if h.fleet == nil {
		return r
	}
	r.Notes = h.fleet.Notes()
	h.tidied.turn.Lock()
	defer h.tidied.turn.Unlock()
	// After an interruption the user is waiting, and the next process tidies too.
	if work.Err() == nil {
		if err := h.tidyRemote(work, h.collected()); err != nil {
			r.Warnings = append(r.Warnings, "refs are left on the remote, which `ralph-fanout clean` removes: "+err.Error())
		}
	}
	return r
}

// dropRefs deletes the refs of attempts whose units are done. It is one
// transaction at the end, since each deletion rewrites git's packed refs.
func (h *host) dropRefs(ctx context.Context) error {
	refs, err := h.setup.Repo.Refs(ctx, h.setup.Refs())
	if err != nil {
		return err
	}
	var done []string
	for _, u := range h.run.Units {
		for _, a := range u.History {
			if ref := h.setup.Refs() + a.Key; refs[ref] != "" && (u.State == state.Landed || u.State == state.Unchanged) {
				done = append(done, ref)
			}
		}
	}
	return h.setup.Repo.DeleteRefs(ctx, done)
}

// The remote is rid of collected attempts' refs so often, and gets so long for it.
const tidyEvery, tidyWithin = 10 * time.Second, 30 * time.Second

// A remoteTidy is how far a fleet's remote has been tidied.
type remoteTidy struct {
	// turn is held while a tidying is under way.
	turn      sync.Mutex
	next      time.Time
	collected int
}

func (h *host) tidyRemoteSoon(work context.Context) {
	t := &h.tidied
	if time.Now().Before(t.next) || work.Err() != nil {
		return
	}
	t.next = time.Now().Add(tidyEvery)
	if collected := h.collected(); len(collected) > t.collected && t.turn.TryLock() {
		t.collected = len(collected)
		go func() {
			defer t.turn.Unlock()
			_ = h.tidyRemote(work, collected) // the next time covers the same refs
		}()
	}
}

func (h *host) tidyRemote(ctx context.Context, collected map[string]bool) error {
	ctx, cancel := context.WithTimeout(ctx, tidyWithin)
	defer cancel()
	return h.fleet.Tidy(ctx, collected)
}

func (h *host) collected() map[string]bool {
	keys := map[string]bool{}
	for _, u := range h.run.Units {
		for i := range u.History {
			if a := &u.History[i]; a.Site != "" && !fleet.Uncollected(a) {
				keys[a.Key] = true
			}
		}
	}
	return keys
}

func (h *host) Differences(ctx context.Context, role worktree.Role, failed string) string {
	var list strings.Builder
	for _, d := range setup.Differences(ctx, h.setup.Repo, h.pool, role, failed) {
		fmt.Fprintf(&list, "\n  - %s: %s", d.What, d.Cure)
	}
	if list.Len() == 0 {
		return ""
	}
	return "\nIf it passes in your checkout, this is how our worktree differs:" + list.String()
}
