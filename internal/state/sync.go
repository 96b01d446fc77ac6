package state

import (
	"fmt"
	"slices"
)

// A Sync is the branch on its way to a new base. While one is open, the run's Tip is
// a staging commit, and the branch stays where it was.
type Sync struct {
	// Onto is the new base, and Name the ref that it came from.
	Onto string `json:"onto"`
	Name string `json:"name"`
	// From is the branch's tip, and OldBase the latest commit that it shares with Onto.
	From    string `json:"from"`
	OldBase string `json:"old_base"`
	// Picks are the commits to replay, in order.
	Picks []Pick `json:"picks,omitempty"`
	// SentBack counts the picks that went back to an agent.
	SentBack int `json:"sent_back,omitempty"`
}

// A Pick is a commit of the old branch.
type Pick struct {
	Commit string `json:"commit"`
	// Subject is kept for a person's commit.
	Subject string   `json:"subject,omitempty"`
	Paths   []string `json:"paths,omitempty"`
	// Unit is the one that answers for it. A person's commit has none.
	Unit string `json:"unit,omitempty"`
	// Holds are the units whose work is in a person's commit, as after a squash.
	Holds []string `json:"holds,omitempty"`
	// Follows is its unit's commit before it, as the new base has that, if any.
	Follows string `json:"follows,omitempty"`

	State PickState `json:"state,omitempty"`
	// Turn is the value of SentBack once it had been sent back or deferred.
	Turn int `json:"turn,omitempty"`
}

// A PickState is how far a pick is.
type PickState string

// The states of a pick.
const (
	PickOpen PickState = ""
	// PickDeferred failed while earlier work was missing, and gets another try with that.
	PickDeferred PickState = "deferred"
	PickSentBack PickState = "sent_back"
	PickReplayed PickState = "replayed"
	// PickEmpty changes nothing on the new base, and PickDropped is no longer wanted.
	PickEmpty   PickState = "empty"
	PickDropped PickState = "dropped"
)

// Waits reports whether the pick is still to be replayed.
func (p Pick) Waits() bool { return p.State == PickOpen || p.State == PickDeferred }

// Picked is what became of a pick.
type Picked struct {
	Index int       `json:"index"`
	State PickState `json:"state"`
	// Commit is the one that has its change now.
	Commit string `json:"commit,omitempty"`
	// Merged says that this is a commit of the new base.
	Merged bool `json:"merged,omitempty"`
	// Rearm has the next units tried as canaries.
	Rearm bool `json:"rearm,omitempty"`
}

// CheckSynced fails while the run's commits are not those of its branch.
func (r *Run) CheckSynced() error {
	if r.Sync == nil {
		return nil
	}
	return fmt.Errorf("%s is half way through a sync onto %s; finish that with `ralph-fanout sync`", r.Branch, r.Sync.Name)
}

func (r *Run) applySync(e Event) {
	if e.Move != nil {
		r.byID[e.Move.Unit].checkMerged()
	}
	if e.Shifted != nil {
		r.byID[e.Shifted.Unit].checkMerged()
	}
	for _, l := range e.Merged {
		if u := r.byID[l.Unit]; u != nil {
			u.shift(l.Commit, true)
		}
	}
	if e.Sync != nil {
		r.Sync = new(*e.Sync)
		r.Sync.Picks = slices.Clone(e.Sync.Picks)
	}
	if p := e.Picked; p != nil && r.Sync != nil {
		r.pick(*p)
	}
	if e.Synced {
		r.Sync, r.Syncs = nil, r.Syncs+1
	}
	if e.Sync != nil || e.Synced || e.Picked != nil && e.Picked.State == PickSentBack {
		r.reindex()
	}
}

func (r *Run) pick(p Picked) {
	s := r.Sync
	pick := &s.Picks[p.Index]
	if p.State == PickSentBack {
		s.SentBack++
	}
	if p.Rearm {
		r.Canary = Canary{}
	}
	if pick.State, pick.Turn = p.State, s.SentBack; p.Commit == "" {
		return
	}
	if p.State == PickReplayed {
		r.Ungated = pick.Unit == ""
	}
	for _, id := range append(slices.Clip(pick.Holds), pick.Unit) {
		if u := r.byID[id]; u != nil {
			u.shift(p.Commit, p.Merged)
		}
	}
	for i := p.Index + 1; i < len(s.Picks) && pick.Unit != ""; i++ {
		if later := &s.Picks[i]; later.Unit == pick.Unit {
			later.Follows = p.Commit
			break
		}
	}
}

// shift notes that another commit holds what the unit has landed.
func (u *Unit) shift(commit string, merged bool) {
	if u.Landing, u.Merged = commit, merged; u.State == Landed {
		u.Commit = commit
	}
	if merged {
		u.MergedAs = commit
	}
}

// checkMerged follows a change of u's Landing. u may be nil.
func (u *Unit) checkMerged() {
	if u == nil {
		return
	}
	if u.Landing == "" {
		u.MergedAs = ""
	}
	u.Merged = u.Landing != "" && u.Landing == u.MergedAs
}

// awaited returns the units that the sync waits for: those that it sent back, and what they need.
func (r *Run) awaited() map[*Unit]bool {
	units := map[*Unit]bool{}
	var add func(*Unit)
	add = func(u *Unit) {
		if u == nil || units[u] {
			return
		}
		units[u] = true
		for _, need := range u.needs {
			if !need.State.Done() {
				add(need)
			}
		}
	}
	for _, p := range r.Sync.Picks {
		if p.State == PickSentBack {
			add(r.byID[p.Unit])
		}
	}
	return units
}
