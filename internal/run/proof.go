package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// An openProof is the proof in flight. broken is set while it waits for the merger's turn.
type openProof struct {
	state.Proof
	broken *worker.Proof
}

// planProofs journals the proofs before they are made, so that a crash loses none.
func (l *loop) planProofs(u *state.Unit) {
	for _, proof := range sched.NewProofs(l.Run, l.policy(), u) {
		l.record(state.Event{Proof: &proof})
	}
}

// startProof breaks a file on the tip and runs its unit's gates, beside the workers.
func (l *loop) startProof(proof state.Proof) {
	l.merger.proof, l.world.Proof = openProof{Proof: proof}, sched.ProofRunning
	var request worker.Request
	if u := l.Run.Unit(proof.Unit); u != nil && slices.Contains(u.Files, proof.File) && u.Last() != nil {
		request = l.Setup.Request(u, l.Run.Tip)
		request.Known = l.known(u)
	}
	if request.Base = l.Run.Tip; len(request.Checks.Ratchets)+len(request.Checks.Gates)+len(request.Checks.MergeGates) == 0 {
		l.endProof(state.ProofSkipped)
		return
	}
	l.background.Go(func() {
		broken, err := l.env.Local.Break(l.work, request, proof.File)
		if err != nil {
			l.post(func() { l.proved(nil, err) })
			return
		}
		failure, err := broken.Run(l.work, broken.Gates)
		if failure == nil && err == nil && len(broken.MergeGates) > 0 {
			l.post(func() { l.merger.proof.broken, l.world.Proof = broken, sched.ProofAwaitsMerger })
			return
		}
		broken.Close()
		l.post(func() { l.proved(failure, err) })
	})
}

// proveMerged runs the merge gates in the merger's turn, since they may not bear a second run beside them.
func (l *loop) proveMerged() {
	broken := l.merger.proof.broken
	l.merger.proof.broken, l.world.Proof = nil, sched.ProofRunning
	l.onMerger("proving the gates", func(context.Context) (func(), error) {
		defer broken.Close()
		// Not the job's context: that ends when a queued unit is recalled.
		failure, err := broken.Run(l.work, broken.MergeGates)
		return func() { l.proved(failure, err) }, nil
	})
}

func (l *loop) proved(failure *worker.Failure, err error) {
	switch {
	case l.work.Err() != nil:
		l.world.Proof = sched.NoProof // it stays due, for the next process
	case errors.Is(err, fs.ErrNotExist):
		l.endProof(state.ProofSkipped)
	case err != nil:
		l.Warnings = append(l.Warnings, fmt.Sprintf("could not try whether a gate reads %s: %v", text.Name(l.merger.proof.File), err))
		l.endProof(state.ProofSkipped)
	case failure != nil:
		l.endProof(state.ProofRed)
	default:
		l.Warnings = append(l.Warnings, view.Unchecked(text.Name(l.merger.proof.File))+"\nThe "+view.UncheckedCauses+".")
		l.endProof(state.ProofGreen)
	}
}

func (l *loop) endProof(result state.ProofResult) {
	l.merger.proof.Result, l.world.Proof, l.again = result, sched.NoProof, true
	l.record(state.Event{Proof: new(l.merger.proof.Proof)})
}

// dropProof lets go of a proof that never got the merger's turn.
func (l *loop) dropProof() {
	if l.merger.proof.broken != nil {
		l.merger.proof.broken.Close()
	}
}
