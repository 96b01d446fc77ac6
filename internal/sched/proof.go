package sched

import (
	"path"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// maxProofs bounds the extra runs of the gates.
const maxProofs = 3

// A ProofStage is how far the proof in flight is.
type ProofStage int

// A proof runs a unit's gates beside the agents, and then the merge gates in the merger's turn.
const (
	NoProof ProofStage = iota
	ProofRunning
	ProofAwaitsMerger
)

// NewProofs picks the files to break of a unit whose agent has started: one of each
// type that the canaries have, since a gate that reads one file mostly reads its like.
// A run without canaries gets one proof.
func NewProofs(r *state.Run, p Policy, u *state.Unit) []state.Proof {
	if !p.CheckGates || u.Role() == state.ByHand {
		return nil
	}
	_, trial := canaryPlaces(r, p)
	proofs := slices.Clone(r.Proofs)
	for _, file := range u.Files {
		covered := slices.ContainsFunc(proofs, func(known state.Proof) bool {
			return known.File == file || known.Result != state.ProofSkipped && (!trial || path.Ext(known.File) == path.Ext(file))
		})
		if !covered && len(proofs) < maxProofs {
			proofs = append(proofs, state.Proof{Unit: u.ID, File: file})
		}
	}
	return proofs[len(r.Proofs):]
}

// prove adds the next step of the proofs to d, and reports whether the run must wait for one.
func prove(r *state.Run, p Policy, w World, d *Decision) (wait bool) {
	switch w.Proof {
	case NoProof:
	case ProofRunning:
		return true
	case ProofAwaitsMerger:
		// The canaries land first. After them it cannot wait for a lull, since its warning is of most use early.
		if _, trial := canaryPlaces(r, p); !w.Merging && !w.NoLanding && (!trial || len(d.Merge) == 0) {
			d.Merge, d.ProveMerged = nil, true
		}
		return !w.NoLanding
	}
	due := slices.IndexFunc(r.Proofs, func(proof state.Proof) bool { return proof.Result == "" })
	if due >= 0 && p.CheckGates && w.Stop == nil {
		d.Prove = new(r.Proofs[due])
	}
	return d.Prove != nil
}
