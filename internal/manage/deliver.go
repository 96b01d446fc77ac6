package manage

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// deliver has the run's process carry out an order, until settled says so. Where
// there is no such process, or it ends first, this one drives the run for the order alone.
func (s *session) deliver(ctx context.Context, o Options, order state.Order, settled func(*state.Run) bool) (*state.Run, error) {
	if s.Store.Driven(s.Run.Open) {
		if r, err := s.send(ctx, o, order, settled); r != nil || err != nil {
			return r, err
		}
		if order.Land != nil {
			order.Land.Key += "-again" // the first may have been begun
		}
	}
	return s.deliverSelf(ctx, o, order)
}

// send gives an order to the run's process, and waits until settled says so. The run is nil if that process ends first.
func (s *session) send(ctx context.Context, o Options, order state.Order, settled func(*state.Run) bool) (*state.Run, error) {
	id := s.Run.Open
	if err := s.Store.Send(id, order); err != nil {
		return nil, err
	}
	for size, live := int64(-1), true; live; {
		select {
		case <-ctx.Done():
			o.Warn("the live run has the order, and carries it out all the same")
			return nil, context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
		live = s.Store.Driven(id)
		if info, err := os.Stat(s.Store.Journal(id.ID)); err == nil && (info.Size() != size || !live) {
			size = info.Size()
			if r, err := s.Store.Read(id); err != nil || settled(r) {
				return r, err
			}
		}
	}
	return nil, nil
}

func (s *session) deliverSelf(ctx context.Context, o Options, order state.Order) (*state.Run, error) {
	flags := config.Layer{Origin: config.Flag}
	flags.Add("branch", s.Run.Branch)
	own, err := run.Open(ctx, run.Options{Command: sched.Manual, Request: setup.Request{Flags: flags}, Orders: []state.Order{order}})
	if err != nil {
		return nil, err
	}
	defer own.Close()
	if err := own.Commit(); err != nil {
		return nil, err
	}
	if err := errors.Join(own.Drive(ctx, quiet{o}), context.Cause(ctx)); err != nil {
		return nil, err
	}
	return own.Run, own.WriteSummary()
}

// quiet is the Observer of a run that is driven for one order.
type quiet struct{ o Options }

func (q quiet) Note(message string)              { q.o.Note(message) }
func (q quiet) Warn(message string)              { q.o.Warn(message) }
func (quiet) Changed(*state.Run, []state.Change) {}
func (quiet) Tick(*state.Run, view.Live)         {}
func (quiet) Render(context.Context) error       { return nil }
