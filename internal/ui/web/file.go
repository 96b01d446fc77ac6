package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// The bounds on a file's details: small enough to attach, and a git call for each unit.
const (
	savedBytes = 12 << 20
	savedUnits = 1000
)

// saved is what a page without a server has instead.
type saved struct {
	// Details are keyed by the unit's index.
	Details map[int]json.RawMessage `json:"details"`
	LeftOut string                  `json:"leftOut"`
}

// WriteHTML writes the page and the run as one self-contained file.
func WriteHTML(ctx context.Context, w io.Writer, o Options) error {
	f := &feed{store: o.Store, open: o.Run}
	if err := f.refresh(); err != nil {
		return err
	}
	s, err := f.save(ctx, o, savedUnits, savedBytes)
	if err != nil {
		return err
	}
	return newPage(boot{Update: f.since(0), Saved: s}).write(w)
}

func (f *feed) save(ctx context.Context, o Options, units, bytes int) (*saved, error) {
	examples := map[string]bool{}
	for _, c := range f.causes {
		examples[c.Unit] = true
	}
	interest := func(u *state.Unit) int {
		return slices.Index([]bool{examples[text.Name(u.ID)], u.State == state.Failed, !u.State.Done(), len(u.History) > 1, true}, true)
	}
	worked := slices.DeleteFunc(slices.Concat(f.units, f.former), func(u *state.Unit) bool { return len(u.History) == 0 && u.Commit == "" })
	slices.SortStableFunc(worked, func(a, b *state.Unit) int { return cmp.Compare(interest(a), interest(b)) })

	s := &saved{Details: map[int]json.RawMessage{}}
	for _, u := range worked[:min(units, len(worked))] {
		d := newDetail(f.run, u)
		d.load(ctx, o, savedLimits)
		content, err := json.Marshal(d)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		if bytes -= len(content); bytes < 0 {
			break
		}
		index, planned := f.index[u]
		if !planned {
			index = len(f.units) + slices.Index(f.former, u)
		}
		s.Details[index] = content
	}
	if n := len(worked) - len(s.Details); n > 0 {
		s.LeftOut = fmt.Sprintf("To stay small, this file leaves out the prompts, logs and diffs of %s, keeping failures first. `ralph-fanout ui` shows them all.", text.Count(n, "unit"))
	}
	return s, nil
}
