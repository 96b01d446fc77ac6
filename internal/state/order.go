package state

import "slices"

// A Link stands between many units and the many that they follow. It has ended when all of those have.
type Link struct {
	ID string `json:"id"`
	// Follows is as in a Spec.
	Follows []int `json:"follows,omitempty"`
}

// A node is a unit or a link in the order that Follows gives.
type node struct {
	// unit is nil for a link.
	unit      *Unit
	followers []*node
	// ahead counts what it follows that has yet to end.
	ahead int
}

// Named returns the ids of the units and links that follows numbers.
func (r *Run) Named(follows []int) (ids []string) {
	for _, i := range follows {
		if i < len(r.Units) {
			ids = append(ids, r.Units[i].ID)
		} else {
			ids = append(ids, r.Links[i-len(r.Units)].ID)
		}
	}
	return ids
}

// reorder makes the nodes anew, and counts what is ahead of each.
func (r *Run) reorder() {
	nodes := make([]node, len(r.Units)+len(r.Links))
	join := func(i int, follows []int) {
		for _, to := range follows {
			nodes[to].followers = append(nodes[to].followers, &nodes[i])
		}
	}
	for i, u := range r.Units {
		nodes[i].unit, u.node = u, &nodes[i]
		join(i, u.Follows)
	}
	for i, link := range r.Links {
		join(len(r.Units)+i, link.Follows)
	}
	for _, u := range r.Units {
		r.countAhead(u.node, u.holdsUp())
	}
}

// holdsUp is 1 while the unit's followers must wait for it, and else 0. They do not wait for one that this command leaves out.
func (u *Unit) holdsUp() int {
	if u.State == Running || u.State == Queued || (u.State == Pending || u.State == Asking) && !u.excluded {
		return 1
	}
	return 0
}

// countAhead tells the followers of n that it has begun (1) or ceased (-1) to hold them up.
func (r *Run) countAhead(n *node, change int) {
	if change == 0 {
		return
	}
	for _, f := range n.followers {
		before := f.ahead
		if f.ahead += change; f.unit != nil {
			r.updateNext(f.unit)
		} else {
			r.countAhead(f, min(f.ahead, 1)-min(before, 1))
		}
	}
}

// inTurn reports whether all that u follows has ended. A unit that has begun does not wait again.
func (u *Unit) inTurn() bool { return u.Begun || u.node == nil || u.node.ahead == 0 }

func (r *Run) updateNext(u *Unit) {
	r.next.SetTo(uint(u.Rank), u.State == Pending && !u.excluded && u.waiting == u.landing && u.inTurn())
}

// followsInRange reports whether each number is a unit's or a link's. A link follows only those before it.
func (p *Plan) followsInRange() bool {
	below := func(follows []int, end int) bool {
		return len(follows) == 0 || slices.Min(follows) >= 0 && slices.Max(follows) < end
	}
	for i, link := range p.Links {
		if !below(link.Follows, len(p.Units)+i) {
			return false
		}
	}
	return !slices.ContainsFunc(p.Units, func(u Spec) bool { return !below(u.Follows, len(p.Units)+len(p.Links)) })
}
