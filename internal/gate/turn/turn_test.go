package turn

import (
	"context"
	"errors"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

func TestTurns(t *testing.T) {
	q := Queue{Dir: t.TempDir()}
	if err := Create(q.Dir); err != nil || !q.Readable() {
		t.Fatal(err)
	}
	run := func(ctx context.Context, turn *Turn, during func()) error {
		_, err := turn.Around(func(context.Context, proc.Spec) (proc.Exit, error) { during(); return proc.Exit{}, nil })(ctx, proc.Spec{})
		return err
	}
	// waits reports whether a turn has to, and then gives it up.
	waits := func(turn Turn) bool {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		turn.OnWait, turn.OnStart = cancel, func() {}
		return errors.Is(run(ctx, &turn, func() {}), context.Canceled)
	}
	lone, outer, inner := Turn{Queue: q}, Turn{Queue: q}, Turn{Queue: q}
	err := errors.Join(run(t.Context(), &lone, func() {}), run(t.Context(), &outer, func() { _ = run(t.Context(), &inner, func() {}) }))
	if err != nil || lone.Crowded || !outer.Crowded || !inner.Crowded {
		t.Errorf("%v; crowded: lone %v, outer %v, inner %v", err, lone.Crowded, outer.Crowded, inner.Crowded)
	}
	if err := q.Serialize(); err != nil {
		t.Fatal(err)
	}
	later := Queue{Dir: q.Dir, Since: q.Since.AddDate(3000, 0, 0)}
	for name, pair := range map[string][2]Turn{
		"beside one that is alone": {{Queue: later, Alone: true}, {Queue: later}},
		"alone beside another":     {{Queue: later}, {Queue: later, Alone: true}},
		"serial from the start":    {{Queue: later}, {Queue: Queue{Dir: q.Dir, Serial: true, Since: later.Since}}},
		"serial since it began":    {{Queue: later}, {Queue: q}},
	} {
		err := run(t.Context(), &pair[0], func() {
			if !waits(pair[1]) {
				t.Errorf("%s: it did not wait", name)
			}
		})
		if err != nil || later.IsSerial() {
			t.Errorf("%s: %v", name, err)
		}
	}
}
