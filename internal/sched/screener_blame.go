package sched

import (
	"cmp"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/bisect"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// A suspect has failed alone. It is blamed once this machine has seen it fail, often enough
// to rule out a flake, and has seen the gate pass on the same tip without it.
type suspect struct {
	// failures counts them all, and here those on this machine.
	failures, here int
	// foretold says that its group had failed the same gate, and repeats that its previous work was blamed for the very same failure.
	foretold, repeats bool
	// since is how many screenings had started when it first failed.
	since int
	// running says that it is being tried again.
	running bool
	// tipCheck is nil while it needs none, or has none yet.
	tipCheck *group
}

// A tipCheck runs a gate without the suspects of it.
type tipCheck struct {
	// began is its number among the screenings, or 0.
	began         int
	ended, passed bool
}

// After takes the outcome of a screening.
func (s *Screener) After(r *state.Run, screen Screen, got Screened) {
	if screen.Remote {
		s.remote--
	} else {
		s.local--
	}
	switch g := screen.group; {
	case g.check != nil:
		g.check.ended, g.check.passed = true, got.Failure == nil && !got.Lost && len(got.Aside) == 0
	case g.suspect != nil:
		s.afterRetry(r, g, got)
	case got.Lost:
		g.lost, s.ready = true, append(s.ready, g)
	default:
		s.afterGroup(r, screen, got)
	}
}

func (s *Screener) afterGroup(r *state.Run, screen Screen, got Screened) {
	g := screen.group
	var tried []*entry
	for _, e := range s.stillQueued(r, g.entries) {
		switch {
		case slices.Contains(got.Aside, e.unit.ID):
			e.stage = unscreened
		case got.Failure != nil:
			tried = append(tried, e)
		case got.Partial && !e.regrouped:
			e.regrouped = true
			s.enqueue(e)
		default:
			e.stage = cleared
			s.cleared++
		}
	}
	switch {
	case len(tried) == 0:
	case len(g.entries) > 1:
		s.red = append(s.red, &group{entries: tried, failed: got})
	default:
		u := tried[0].unit
		c := &suspect{failures: 1, foretold: g.until == got.Gate, since: s.started}
		c.repeats = wasCulprit(u) && u.Failure.Signature != "" && u.Failure.Signature == got.Failure.Signature
		g = &group{entries: tried, until: got.Gate, failed: got, suspect: c}
		if s.suspects = append(s.suspects, g); !screen.Remote {
			c.here = 1
		}
		if s.confirmed(c) {
			g.tip = screen.Tip
			s.needTipCheck(r, g)
		}
	}
}

// retrySuspects starts what the suspects wait for, while there is room on this machine.
func (s *Screener) retrySuspects(r *state.Run, room func() bool, start func(*group) bool) {
	s.checks = slices.DeleteFunc(s.checks, start)
	for _, g := range s.suspects {
		if g.suspect.running || s.confirmed(g.suspect) || !room() || !s.holds(r, g.entries[0]) {
			continue
		}
		g.tip = cmp.Or(g.tip, r.Tip)
		g.suspect.running = start(g)
		s.needTipCheck(r, g)
		s.checks = slices.DeleteFunc(s.checks, start)
	}
}

// needTipCheck gives a suspect a check of its tip. It shares another's, unless that began too soon to see a fault
// that has come over the machine. Like the merger, it spares a gate that may be red on the tip by design.
func (s *Screener) needTipCheck(r *state.Run, g *group) {
	c := g.suspect
	if c.tipCheck != nil || !g.failed.Late && !r.Green[g.until] || c.repeats && slices.Contains(s.passed[g.tip], g.until) {
		return
	}
	for _, other := range s.suspects {
		if t := other.suspect.tipCheck; t != nil && t.tip == g.tip && t.until == g.until && (t.check.began == 0 || t.check.began > c.since) {
			c.tipCheck = t
			return
		}
	}
	c.tipCheck = &group{entries: g.entries, tip: g.tip, until: g.until, check: &tipCheck{}}
	s.checks = append(s.checks, c.tipCheck)
}

// Landed is told of a new tip, and of gates that the merger has seen pass there.
func (s *Screener) Landed(tip string, passed []string) {
	if s.passed != nil {
		s.passed[tip] = passed
	}
}

func (s *Screener) afterRetry(r *state.Run, g *group, got Screened) {
	g.suspect.running = false
	switch e := g.entries[0]; {
	case !s.holds(r, e):
	case got.Lost || len(got.Aside) > 0:
		e.stage = doubtful
	case got.Failure == nil:
		e.stage, s.flaked = cleared, s.flaked || g.suspect.here > 0
		s.cleared++
	case got.Gate != g.until || got.KeptBoth:
		e.stage = doubtful
	default:
		g.failed = got
		g.suspect.failures++
		g.suspect.here++
	}
}

// confirmed reports whether a suspect's failure is no flake. What went before saves runs, unless a gate has been caught flaking.
func (s *Screener) confirmed(c *suspect) bool {
	need := bisect.FailuresToBlame
	switch {
	case s.flaked:
	case c.repeats:
		need = 1
	case c.foretold:
		need--
	}
	return c.here > 0 && c.failures >= need
}

// judge settles the suspects on which all is known. Only the merger can tell a red tip, so it gets those whose gate fails there too.
func (s *Screener) judge(r *state.Run) (rejected []Rejection) {
	s.suspects = slices.DeleteFunc(s.suspects, func(g *group) bool {
		e, tip := g.entries[0], g.suspect.tipCheck
		switch {
		case g.suspect.running:
			return false
		case !s.holds(r, e) || e.stage != inScreening:
		case !s.confirmed(g.suspect) || tip != nil && !tip.check.ended:
			return false
		case tip != nil && !tip.check.passed:
			e.stage = doubtful
		default:
			if rejected = append(rejected, Rejection{Unit: e.unit.ID, Failure: *g.failed.Failure}); wasCulprit(e.unit) {
				s.repeated++
			}
		}
		return true
	})
	if len(s.suspects) == 0 {
		s.checks = nil
	}
	return rejected
}
