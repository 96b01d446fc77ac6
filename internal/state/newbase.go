package state

import "cmp"

// A Recheck records that the units were compared with the tip, after the run had come to a new base.
type Recheck struct {
	// Canary, if set, replaces the count of how the canaries have fared.
	Canary *Canary `json:"canary,omitempty"`
}

// Since is the commit after which the run's trailers are to be found. A later base may hold some of them.
func (r *Run) Since() string { return cmp.Or(r.FirstBase, r.Base) }

// LeftFirstBase reports whether the run, once it is planned on base, has begun its work on another.
func (r *Run) LeftFirstBase(base string) bool {
	return r.FirstBase != "" || r.Keys > 0 && base != r.Base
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
	// Only the queue moves a unit and the tip at once.
	if e.Move != nil && e.Move.To == Landed && e.Tip != "" || e.Audit != nil && e.Audit.Passed {
		r.Ungated = false
	}
}
