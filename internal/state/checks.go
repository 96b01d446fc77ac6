package state

import "slices"

// A Proof is a trial of whether a unit's gates fail when one of its files is broken.
type Proof struct {
	Unit string `json:"unit"`
	File string `json:"file"`
	// Result is empty while the proof is still to be made.
	Result ProofResult `json:"result,omitempty"`
}

// A ProofResult is what the gates made of a broken file.
type ProofResult string

// The results of a proof.
const (
	ProofRed     ProofResult = "red"
	ProofGreen   ProofResult = "green"   // nothing reads the file
	ProofSkipped ProofResult = "skipped" // there was no such file, no gate or no worktree
)

// An Audit is the result of gating the final tip in a new worktree.
type Audit struct {
	Passed bool `json:"passed"`
	// Caches are those that hid the failure from the merger, if they were found.
	Caches []string `json:"caches,omitempty"`
}

// Unchecked returns the files that were broken without any gate failing.
func (r *Run) Unchecked() []string {
	var files []string
	for _, p := range r.Proofs {
		if p.Result == ProofGreen {
			files = append(files, p.File)
		}
	}
	return files
}

// applyChecks folds the parts of an event that check the gates.
func (r *Run) applyChecks(e Event) {
	r.applyFindings(e.Findings, e.Time)
	for i, p := range r.Proofs {
		if slices.Contains(e.Effects.Reprove, p.File) {
			r.Proofs[i].Result = ""
		}
	}
	if e.Proof != nil {
		if i := slices.IndexFunc(r.Proofs, func(p Proof) bool { return p.File == e.Proof.File }); i >= 0 {
			r.Proofs[i] = *e.Proof
		} else {
			r.Proofs = append(r.Proofs, *e.Proof)
		}
	}
	if len(e.Kept) > 0 {
		r.Kept = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Kept, e.Kept))))
	}
	if e.Audit != nil {
		if r.Audit = *e.Audit; r.Audit.Passed {
			r.Kept = nil
		}
	}
}
