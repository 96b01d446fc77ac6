package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// followEvery is as often as a run says what its workers are doing.
const followEvery = 500 * time.Millisecond

// A follower keeps up with a run that another process drives.
type follower struct {
	store   state.Store
	open    state.Open
	run     *state.Run
	journal *state.Journal
}

// followRun is openRun for a reader that stays. The caller must close the workspace.
func followRun(ctx context.Context, flags config.Layer) (*workspace, *follower, error) {
	w, err := openWorkspace(ctx, flags)
	if err != nil {
		return nil, nil, err
	}
	f := &follower{store: w.store}
	if f.open, err = w.store.Find(w.settings.Branch); err != nil {
		return nil, nil, err
	}
	if f.run, f.journal, err = state.ReadJournal(w.store.Journal(f.open.ID)); err != nil {
		return nil, nil, err
	}
	_, err = f.store.CatchUp(f.open, f.journal, f.run)
	return w, f, err
}

// next waits a moment, and returns what has changed.
func (f *follower) next(ctx context.Context) ([]state.Change, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(followEvery):
		return f.store.CatchUp(f.open, f.journal, f.run)
	}
}

// watch shows a run as its own terminal does, and its summary once it has stopped.
func watch(ctx context.Context, flags config.Layer, all bool) error {
	w, f, err := followRun(ctx, flags)
	if err != nil {
		return err
	}
	defer w.Close()
	r, out := f.run, os.Stdout
	if w.settings.JSON {
		out = os.Stderr
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	display := term.NewDisplay(w.settings.JSON, func() { cancel(exitCode(0)) })
	rendering, stopRendering := context.WithCancel(context.WithoutCancel(ctx))
	var group errgroup.Group
	group.Go(func() error { return display.Render(rendering) })
	group.Go(func() error {
		defer stopRendering()
		return f.show(ctx, display)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	term.Summary(out, r, view.Live{}, all)
	term.Shards(out, r, w.shards(r))
	return nil
}

func (f *follower) show(ctx context.Context, display *term.Display) error {
	r := f.run
	if display.Changed(r, nil); r.State != state.Active {
		return nil
	}
	display.Note(fmt.Sprintf("Watching %s: %s. Ctrl+C leaves it running.", r.Branch, view.Counts(r)))
	var said [2]string
	for r.State == state.Active {
		// The run's process prints these as they come about.
		for i, note := range [...]string{view.Forecast(r), view.Waiting(r.Wait)} {
			if note != said[i] && note != "" {
				display.Note(note)
			}
			said[i] = note
		}
		display.Tick(r, view.ReadLive(f.store, r))
		changes, err := f.next(ctx)
		if err != nil {
			return err
		}
		display.Changed(r, changes)
	}
	display.Note("")
	return nil
}
