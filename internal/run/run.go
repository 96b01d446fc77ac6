// Package run drives a run: it records events, folds them, asks package sched what
// is next and hands that to the workers and the merger. One goroutine owns the state.
package run

import (
	"context"
	"errors"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// Options say which run to drive and how.
type Options struct {
	Command sched.Command
	setup.Request
	// Units are for Retry; none means the failed ones.
	Units []string
	Retry RetryOptions
	// Only limits Begin to these units and what they need.
	Only []string
	// Onto, if set, is the new base for Sync.
	Onto string
	// Orders are for Manual.
	Orders []state.Order
	DryRun bool
}

// An Observer shows a run. Its methods, but for Render, are called from the
// goroutine that owns the state, and must not keep what they are given.
type Observer interface {
	Note(message string)
	Warn(message string)
	// Changed is told of what has been journalled.
	Changed(run *state.Run, changes []state.Change)
	// Tick is called regularly.
	Tick(run *state.Run, live view.Live)
	// Render draws until the context ends.
	Render(ctx context.Context) error
}

// A Refusal is a fault in the set-up that showed before any agent had started.
type Refusal struct{ error }

// ErrCommented says that each landed unit that was asked for has had the comment.
var ErrCommented = errors.New("nothing to comment on")

// ErrNothingToRetry says that no unit has failed.
var ErrNothingToRetry = errors.New("nothing to retry")
