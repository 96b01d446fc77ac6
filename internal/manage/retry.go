package manage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// RetryLive hands a retry to the process that drives the run, and returns the units that it has
// taken. The run is nil if there is no such process, or it ended first: the retry is then the caller's to drive.
func RetryLive(ctx context.Context, o Options, names []string, how run.RetryOptions) (r *state.Run, taken []string, err error) {
	t, err := setup.Identify(ctx, setup.Request{Flags: o.Flags})
	if err != nil {
		return nil, nil, err
	}
	defer t.Repo.Close()
	if !t.Store.Driven(t.ID) {
		return nil, nil, nil
	}
	s := &session{Target: t}
	if s.Run, err = t.Store.Read(t.ID); err != nil {
		return nil, nil, err
	}
	order, err := s.retryOrder(o, names, how)
	if err != nil || len(order.Units) == 0 {
		return s.Run, nil, err
	}
	r, err = s.send(ctx, o, state.Order{Retry: &order}, func(r *state.Run) bool {
		return r.Refusals[order.Key] != "" || slices.Contains(r.Retries, order.Key)
	})
	if r != nil && r.Refusals[order.Key] != "" {
		err = errors.New(r.Refusals[order.Key])
	}
	return r, order.Units, err
}

// retryOrder chooses the units here, so that a mistake is told to the one who made it.
func (s *session) retryOrder(o Options, names []string, how run.RetryOptions) (state.RetryOrder, error) {
	order := state.RetryOrder{Key: fmt.Sprintf("retry-%x", time.Now().UnixNano()), Fresh: how.Fresh}
	if how.Hint != nil {
		order.Hint = new(strings.TrimSpace(*how.Hint))
	}
	flags := slices.DeleteFunc(slices.Sorted(maps.Keys(o.Flags.Values)), func(key string) bool { return key == "branch" || key == "config" })
	if how.Landed {
		flags = append(flags, "landed")
	}
	if len(flags) > 0 {
		return order, fmt.Errorf("the run on %s is live, and cannot take --%s; wait for its end, or end it with `%s`, and repeat this command",
			s.Run.Branch, strings.Join(flags, ", --"), view.Command(s.Run, "stop"))
	}
	chosen, note, err := how.Choose(s.Run, names, s.Repo.Prefix)
	if err == nil {
		err = how.CheckHint(s.Run, chosen)
	}
	if errors.Is(err, run.ErrNothingToRetry) || err == nil && len(chosen) == 0 {
		o.Note("No unit has failed so far, so there is nothing to retry.")
		return order, nil
	} else if err != nil {
		return order, err
	}
	if note != "" {
		o.Note(note)
	}
	for _, u := range chosen {
		if sched.UnderWay(u, order) {
			o.Note(fmt.Sprintf("%s is %s already; a new --hint or --fresh would start it again.", text.Name(u.ID), u.State))
		} else {
			order.Units = append(order.Units, u.ID)
		}
	}
	return order, nil
}
