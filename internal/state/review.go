package state

import "slices"

// A Revert is an order to take landed units off the branch, all or none.
type Revert struct {
	// Key is how the sender finds a Refusal of it.
	Key   string   `json:"key"`
	Units []string `json:"units"`
}

// A Refusal is why an order changed nothing.
type Refusal struct {
	Key    string `json:"key"`
	Reason string `json:"reason"`
}

// Reverted reports whether u was taken off the branch, and has been left at that.
func (u *Unit) Reverted() bool { return u.State == Abandoned && u.Cause == CauseReverted }

// noteReview remembers what a move means for comments and reverts. It comes before the rest of the move.
func (u *Unit) noteReview(m Move, fx *Effects) {
	if a := u.Last(); m.To == Landed && u.State == Queued && a != nil && !a.landed {
		if a.landed = true; u.Landing == "" {
			u.Landings, u.KeptBoth = nil, false
		}
		u.Landings, u.KeptBoth = append(u.Landings, m.Commit), u.KeptBoth || m.KeptBoth
	}
	switch {
	case fx.ForgetLanding:
		u.Commented = ""
	case fx.CommentApplied:
		u.Commented = u.Hint
	}
	u.Commenting, u.RevertedBy = m.Comment || u.Commenting && !m.To.Done() && !fx.ForgetLanding, ""
}

// TaskAttempt returns the attempt that did a landed unit's task, whatever comments came after it, or nil.
func (u *Unit) TaskAttempt() *Attempt {
	if u.Commented != "" || u.Cause == CauseUncommented {
		left := len(u.Landings)
		for i := range slices.Backward(u.History) {
			if u.History[i].landed {
				if left--; left == 0 {
					return &u.History[i]
				}
			}
		}
	}
	return u.Last()
}
