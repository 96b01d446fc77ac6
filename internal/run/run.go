// Package run drives a run: it records events, folds them, asks the scheduler
// what is next and hands that to the workers and the merger. One goroutine owns
// the state, and the policy is in package sched.
package run

import (
	"context"
	"errors"
	"io"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// A Mode is the command that takes over a run.
type Mode int

const (
	// Begin starts a run on a source, or carries it on.
	Begin Mode = iota
	// Resume carries on the latest run, past whatever paused it.
	Resume
	// Retry gives units of the latest run their attempts again.
	Retry
	// byHand carries out `land` or `skip`, and starts no agent.
	byHand
)

// Options say which run to drive and how.
type Options struct {
	Mode Mode
	// Source is for Begin. Its folder and filters are filled in from the settings.
	Source state.Source
	// Units are for Retry; none means the failed ones.
	Units []string
	Retry RetryOptions
	// Only limits Begin to these units and what they need.
	Only   []string
	Flags  config.Layer
	DryRun bool
	Stdin  io.Reader
	// Choose asks the user to pick one of options. It is nil when nobody is there.
	Choose func(question string, options []string) (string, error)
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

// ErrNothingToRetry says that no unit has failed.
var ErrNothingToRetry = errors.New("nothing to retry")
