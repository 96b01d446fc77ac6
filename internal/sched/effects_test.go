package sched

import "github.com/ralph-fanout/ralph-fanout/internal/state"

// apply folds an event as the loop does.
func apply(r *state.Run, e state.Event) { r.Apply(WithEffects(r, e)) }
