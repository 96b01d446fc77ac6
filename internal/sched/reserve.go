package sched

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// reserved maps each contested path to the oldest unit that has reserved it.
// The oldest reservation of all waits for nobody, so reservations cannot deadlock.
type reserved struct {
	first map[string]int
	age   map[*state.Unit]int
}

// reservations are those that order the reruns.
func reservations(r *state.Run) reserved {
	return reservedBy(r, func(*state.Unit) bool { return true })
}

// queueReservations are those that finished work must wait for. A model's first conflict holds
// none back: the work can often land beside the rerun's, and if not, one of the two runs again either way.
func queueReservations(r *state.Run) reserved {
	return reservedBy(r, func(u *state.Unit) bool { return u.Conflicts > 1 || !KeepsBoth(u) })
}

func reservedBy(r *state.Run, counts func(*state.Unit) bool) reserved {
	res := reserved{first: map[string]int{}, age: map[*state.Unit]int{}}
	for age, u := range slices.Backward(r.Reserving) {
		if u.State == state.Pending && !u.Ready() {
			continue // it is not coming, so nobody waits for it
		}
		if res.age[u] = age; !counts(u) {
			continue
		}
		for _, path := range u.Reserved {
			res.first[path] = age
		}
	}
	return res
}

// blocks reports whether a reservation older than u's, or any if it has none, covers one of paths.
func (res reserved) blocks(u *state.Unit, paths []string) bool {
	own, holds := res.age[u]
	return slices.ContainsFunc(paths, func(path string) bool {
		age, taken := res.first[path]
		return taken && (!holds || age < own)
	})
}

// holders are the pending units whose reservations are granted, oldest first.
func holders(r *state.Run) []*state.Unit {
	res := reservations(r)
	return slices.DeleteFunc(slices.Clone(r.Reserving), func(u *state.Unit) bool {
		return u.State != state.Pending || res.blocks(u, u.Reserved)
	})
}

// mergeable is the queue without the units that changed a path which another holds.
func mergeable(r *state.Run) []*state.Unit {
	res := queueReservations(r)
	// The user waits for no holder: none may be coming.
	return slices.DeleteFunc(slices.Clone(r.Queue), func(u *state.Unit) bool { return u.Role() != state.ByHand && res.blocks(u, u.Paths) })
}
