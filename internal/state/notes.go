package state

import (
	"cmp"
	"slices"
)

// An Account is what a unit's models have said of the work that is to be its next commit.
type Account struct {
	Summary string
	Notes   []string
}

// keepAccount remembers what the agent of u's latest attempt had to say.
func (u *Unit) keepAccount(result Result) {
	if !u.Commenting { // a comment's work is not what the unit's dependents build on
		u.Summary = cmp.Or(result.Summary, u.Summary)
	}
	if u.Last().ByModel() && (result.AgentDone || result.Unclaimed) {
		u.Account.Summary = cmp.Or(result.Summary, u.Account.Summary)
	}
	u.Notes, u.Account.Notes = union(u.Notes, result.Notes), union(u.Account.Notes, result.Notes)
}

func union(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
