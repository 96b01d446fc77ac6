package state

import "cmp"

// A Recheck records that the units were compared with the tip, after the run had come to a new base.
type Recheck struct {
	// Canary, if set, replaces the count of how the canaries have fared.
	Canary *Canary `json:"canary,omitempty"`
	// NoLandings says that the tip has none of the run's work, and so needs no audit.
	NoLandings bool `json:"no_landings,omitempty"`
}

// Since is the commit after which the run's trailers are to be found. A later base may hold some of them.
func (r *Run) Since() string { return cmp.Or(r.FirstBase, r.Base) }

// HasBegun reports whether the run has made any attempt, or has found its units on the branch.
func (r *Run) HasBegun() bool { return r.Keys > 0 || r.FirstBase != "" || r.Count(Landed) > 0 }

// LeftFirstBase reports whether the run, once it is planned on base, has begun its work on another.
func (r *Run) LeftFirstBase(base string) bool {
	return r.FirstBase != "" || r.HasBegun() && base != r.Base
}

// CurrentFiles are the unit's files as the branch names them. Its own landed work may have renamed them.
func (u *Unit) CurrentFiles() []string {
	if u.Landing != "" && u.renamed != nil {
		return u.renamed
	}
	return u.Files
}

// applyBase folds what an event says of the run's base. It comes before the event's plan.
func (r *Run) applyBase(e Event) {
	r.Trunk = cmp.Or(e.Trunk, r.Trunk)
	if p := e.Plan; p != nil && p.FirstBase != "" && p.Base != r.Base {
		r.FirstBase, r.RecheckDue, r.Ungated = p.FirstBase, true, true
	}
	if e.Recheck != nil {
		if r.RecheckDue = false; e.Recheck.Canary != nil {
			r.Canary = *e.Recheck.Canary
		}
	}
	if e.Recheck != nil && e.Recheck.NoLandings || e.Audit != nil && e.Audit.Passed {
		r.Ungated = false
	}
}
