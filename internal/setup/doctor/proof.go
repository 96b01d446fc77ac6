package doctor

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/planner"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// prove breaks the first unit's file and runs the gates that have just passed. all says that no gate is left out.
func (e *exam) prove(ctx context.Context, local *worker.Local, checks worker.Checks, all bool) {
	f := Finding{Check: "proof", Status: NotChecked}
	i := slices.IndexFunc(e.Plan.Units, func(u planner.Unit) bool { return len(u.Files) > 0 && !u.Done })
	if i < 0 {
		if f.Detail = "there is no unit's file to break, to see whether a gate fails"; len(e.sourceNames()) == 0 {
			f.Remedy = nameTheFiles
		}
		e.add(f)
		return
	}
	u, began := e.Plan.Units[i], time.Now()
	name := text.Name(u.Files[0])
	var failure *worker.Failure
	proof, err := local.Break(ctx, worker.Request{Unit: u.ID, Files: u.Files, Attempt: 1, Base: e.Head, Checks: checks}, u.Files[0])
	if err == nil {
		defer proof.Close()
		failure, err = proof.Run(ctx, slices.Concat(proof.Gates, proof.MergeGates))
		f.Seconds = seconds(time.Since(began))
	}
	switch {
	case ctx.Err() != nil:
		return
	case errors.Is(err, fs.ErrNotExist):
		f.Detail = name + " does not exist yet, so it cannot be broken to see whether a gate fails"
	case err != nil:
		f.Detail = "could not try whether a gate reads " + name + ": " + err.Error()
	case failure != nil:
		f.Status, f.Detail = OK, "with "+name+" broken, "+failure.Reason+", as it should"
	case !all:
		f.Detail = "only a gate that is red already could read " + name
	default:
		f.Status, f.Detail, f.Remedy = Warning, view.Unchecked(name), view.UncheckedCauses
	}
	e.add(f)
}
