package sched

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// A Screener keeps culprits out of the merger's batches. It has groups of queued units tried on the tip side by
// side, splits the red ones, and offers the merger the rest. What it knows are hints: a new session screens again.
// The zero value is ready to use.
type Screener struct {
	// Fleet says that screenings run on the workers, but for those on which blame rests.
	Fleet bool

	on      bool
	entries map[*state.Unit]*entry
	// fresh are in no group yet, oldest first.
	fresh []*entry
	// red groups are to be split, ready ones to be screened, and suspects are lone units that have failed.
	red, ready, suspects []*group
	// checks are those of tips that have not begun.
	checks []*group
	// passed are gates with which tips have landed.
	passed map[string][]string

	// local and remote count the screenings in flight, and started all that there have been.
	local, remote, started int
	// cleared counts the entries that a screening has cleared, repeated the units that it blamed again, and missed the culprits that it cleared.
	cleared, repeated, missed int
	// flaked says that a unit has failed and then passed on this machine.
	flaked bool
}

// An entry is one attempt's work in the queue.
type entry struct {
	unit    *state.Unit
	attempt int
	stage   stage
	// regrouped says that it has been sent for the gates that its group never came to.
	regrouped bool
}

type stage int

const (
	inScreening stage = iota
	cleared
	// unscreened work goes to the merger as it is, and doubtful work goes there alone, to be judged.
	unscreened
	doubtful
)

// A group is screened as one.
type group struct {
	entries []*entry
	// until is the gate that is known to fail with these or more units, and failed is how.
	until  string
	failed Screened
	// lost says that the fleet gave no verdict.
	lost bool
	// tip is set where it matters on which the group is tried.
	tip     string
	suspect *suspect
	check   *tipCheck
}

// Follow takes in the units that have joined the queue, and returns those that are to be sent back. It comes before each Next.
func (s *Screener) Follow(r *state.Run, p Policy, w World) []Rejection {
	if s.on = p.MergeJobs > 1 && r.Culprits > 0 && r.Sync == nil && !r.RecheckDue && w.StopAfter == nil; !s.on {
		s.Reset()
		return nil
	}
	if s.entries == nil {
		s.entries, s.passed = map[*state.Unit]*entry{}, map[string][]string{}
	}
	var joined []*state.Unit
	for _, u := range slices.Backward(r.Queue) {
		if !s.holds(r, s.entries[u]) {
			joined = append(joined, u)
		} else if w.Merging {
			break // the queue is long and oldest first, and only the merger's next batch needs all of it
		}
	}
	// A screening would only delay a queue that is likely to pass, or that the merger tries alone anyway.
	direct := !w.Merging && len(joined) == len(r.Queue) && (len(joined) == 1 || len(joined) <= s.groupSize(r)/4 && !slices.ContainsFunc(joined, wasCulprit))
	for _, u := range slices.Backward(joined) {
		e := &entry{unit: u, attempt: len(u.History)}
		if s.entries[u] = e; direct || u.Role() == state.ByHand {
			e.stage = unscreened
		} else {
			s.enqueue(e)
		}
	}
	if !w.Merging && !s.busy() { // or the run would wait for work that has left the queue
		gone := func(g *group) bool { return len(s.stillQueued(r, g.entries)) == 0 }
		s.fresh, s.red, s.ready = s.stillQueued(r, s.fresh), slices.DeleteFunc(s.red, gone), slices.DeleteFunc(s.ready, gone)
	}
	return s.judge(r)
}

// Reset forgets what is known of the queue, as when someone else has moved the branch. Screenings in flight will count for nothing.
func (s *Screener) Reset() {
	*s = Screener{Fleet: s.Fleet, local: s.local, remote: s.remote, started: s.started, repeated: s.repeated, missed: s.missed, flaked: s.flaked}
}

func (s *Screener) enqueue(e *entry) {
	if e.stage = inScreening; wasCulprit(e.unit) {
		s.ready = append(s.ready, &group{entries: []*entry{e}})
	} else {
		s.fresh = append(s.fresh, e)
	}
}

func wasCulprit(u *state.Unit) bool { return u.Failure != nil && u.Failure.Merged }

// holds reports whether e is still work in the queue.
func (s *Screener) holds(r *state.Run, e *entry) bool {
	return e != nil && e.unit.State == state.Queued && len(e.unit.History) == e.attempt && s.entries[e.unit] == e && r.Unit(e.unit.ID) == e.unit
}

func (s *Screener) stillQueued(r *state.Run, entries []*entry) []*entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !s.holds(r, e) })
}

func (s *Screener) active() bool { return s != nil && s.on }

// busy reports whether screenings are in flight.
func (s *Screener) busy() bool { return s != nil && s.local+s.remote > 0 }

// due reports whether there is more to screen.
func (s *Screener) due() bool {
	return s.active() && len(s.fresh)+len(s.red)+len(s.ready)+len(s.checks)+len(s.suspects) > 0
}

// onWorkers is how many of the workers' places screenings hold.
func (s *Screener) onWorkers() int {
	if s == nil {
		return 0
	}
	return s.remote
}

// offer picks the merger's next batch from units.
func (s *Screener) offer(r *state.Run, units []*state.Unit) []*state.Unit {
	if i := slices.IndexFunc(units, func(u *state.Unit) bool { return s.entries[u].stage == doubtful }); i >= 0 {
		return units[i : i+1]
	}
	return likelyToPass(r, slices.DeleteFunc(units, func(u *state.Unit) bool { return s.entries[u].stage == inScreening }), s.missed)
}

// AfterLanding is told of a round before its units are sent back. A culprit that was cleared shows that
// units clash with others that have landed since their screening, so all that wait are screened again.
func (s *Screener) AfterLanding(r *state.Run, round Round) {
	again := false
	for _, rejected := range round.Rejected {
		if e := s.entries[r.Unit(rejected.Unit)]; e != nil && rejected.Failure.Merged && e.stage != doubtful {
			if again = true; e.stage == cleared {
				s.missed++
			}
		}
	}
	s.cleared = 0
	for u, e := range s.entries {
		if !s.holds(r, e) {
			delete(s.entries, u)
		}
	}
	for _, u := range r.Queue {
		switch e := s.entries[u]; {
		case e == nil || e.stage == inScreening || e.stage == doubtful:
		case again && u.Role() != state.ByHand:
			s.enqueue(e)
		case e.stage == cleared:
			s.cleared++
		}
	}
}
