// Package view derives what users are shown of a run, whatever shows it.
package view

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// Live is what a run is doing at this moment, which the journal does not hold.
type Live struct {
	// Workers are keyed by unit.
	Workers map[string]Activity `json:"workers"`
	Merger  Activity            `json:"merger,omitzero"`
	Windows []worker.Window     `json:"windows,omitempty"`
	Idle    Idle                `json:"idle,omitzero"`
	// Warning says why edits to the source are not being taken up.
	Warning string `json:"warning,omitempty"`
	// Verifications are those in flight, oldest first, each with only its present gate.
	Verifications []state.Verification `json:"verifications,omitempty"`
	// Behind comes from git, for the commands that ask it.
	Behind *Behind `json:"-"`
}

// An Activity is what one worker, or the merger, is doing.
type Activity struct {
	Stage      string       `json:"stage"`
	Action     string       `json:"action,omitempty"`
	Machine    string       `json:"machine,omitempty"`
	Since      time.Time    `json:"since"`
	StageSince time.Time    `json:"stage_since,omitzero"`
	Usage      worker.Usage `json:"usage,omitzero"`
	// Landing says that the merger has a batch of units.
	Landing bool `json:"landing,omitempty"`
}

// Machine is the worker of a fleet that has u, or that had it last.
func (l Live) Machine(u *state.Unit) string {
	if u.State == state.Running {
		return l.Workers[u.ID].Machine
	} else if last := u.Last(); last != nil {
		return last.Machine
	}
	return ""
}

// A Setting is one value in force, and where it came from.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Origin string `json:"origin"`
}

// Counts is "70 landed, 8 failed": each state that has units.
func Counts(r *state.Run) string {
	var parts []string
	for _, s := range state.UnitStates {
		if n := r.Count(s); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, s))
		}
	}
	return strings.Join(parts, ", ")
}

// Ended counts the units that need no more work in this run.
func Ended(r *state.Run) int {
	return len(r.Units) - r.Count(state.Pending, state.Running, state.Asking, state.Queued)
}

// AllUnchanged reports whether agents ran and none of them changed anything.
func AllUnchanged(r *state.Run) bool {
	return r.Count(state.Unchanged) > 0 && r.Count(state.Unchanged, state.Skipped) == len(r.Units)
}

// Succeeded reports whether a finished run did what it was for.
func Succeeded(r *state.Run) bool {
	return r.Count(state.Failed, state.Blocked) == 0 && !AllUnchanged(r)
}

// ScopeDone reports whether a run that --only limited has done all that was asked.
func ScopeDone(r *state.Run) (ended, succeeded bool) {
	ended = len(r.Start.Asked) > 0 && (r.Reason == state.PausePending || r.State == state.Finished)
	return ended, !slices.ContainsFunc(r.Units, func(u *state.Unit) bool { return !u.Excluded() && !u.State.Done() })
}

// ReadLive returns what a run's process last said it was doing, or nothing if it has ended.
func ReadLive(store state.Store, r *state.Run) Live {
	var live Live
	if content, err := os.ReadFile(store.Live(r.ID)); err == nil && r.State == state.Active {
		_ = exact.Unmarshal(content, &live) // only a hint
	}
	return live
}

// Headline is "Paused (canary)" or "Finished".
func Headline(r *state.Run) string {
	headline := strings.ToUpper(string(r.State[:1])) + string(r.State[1:])
	if r.State == state.Paused {
		headline += " (" + string(r.Reason) + ")"
	}
	return headline
}
