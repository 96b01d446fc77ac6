package sched

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/bisect"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// A suspect has failed alone. It is blamed once it has failed again on this machine,
// and the gate has since passed on the same tip without it.
type suspect struct {
	failures int
	// foretold says that its group had failed the same gate, or its previous work in the same way.
	foretold bool
	// since is how many screenings had started when it first failed, and remote says that a worker saw that.
	since  int
	remote bool
	// running says that it is being tried again.
	running bool
	// tipCheck is nil for a gate that may be red on the tip by design.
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
		foretold := g.until == got.Gate || wasCulprit(tried[0].unit) && tried[0].unit.RepeatsWith(*got.Failure) > 1
		s.suspects = append(s.suspects, &group{entries: tried, until: got.Gate, failed: got,
			suspect: &suspect{failures: 1, foretold: foretold, since: s.started, remote: screen.Remote}})
	}
}

// retrySuspects starts what the suspects wait for, while there is room on this machine.
func (s *Screener) retrySuspects(r *state.Run, room func() bool, start func(*group) bool) {
	s.checks = slices.DeleteFunc(s.checks, start)
	for _, g := range s.suspects {
		if g.suspect.running || s.confirmed(g.suspect) || !room() {
			continue
		}
		if g.tip == "" {
			g.tip = r.Tip
		}
		g.suspect.running = start(g) && len(g.entries) > 0
		s.needTipCheck(r, g)
		s.checks = slices.DeleteFunc(s.checks, start)
	}
	s.suspects = slices.DeleteFunc(s.suspects, func(g *group) bool { return len(g.entries) == 0 })
}

// needTipCheck gives a suspect a check of its tip. It shares another's, unless that began too soon to see a fault that has come over the machine.
func (s *Screener) needTipCheck(r *state.Run, g *group) {
	if g.suspect.tipCheck != nil || len(g.entries) == 0 || !g.failed.Late && !r.Green[g.failed.Failure.Gate] {
		return
	}
	for _, other := range s.suspects {
		if c := other.suspect.tipCheck; c != nil && c.tip == g.tip && c.until == g.until && (c.check.began == 0 || c.check.began > g.suspect.since) {
			g.suspect.tipCheck = c
			return
		}
	}
	g.suspect.tipCheck = &group{entries: g.entries, tip: g.tip, until: g.until, check: &tipCheck{}}
	s.checks = append(s.checks, g.suspect.tipCheck)
}

func (s *Screener) afterRetry(r *state.Run, g *group, got Screened) {
	g.suspect.running = false
	switch e := g.entries[0]; {
	case !s.holds(r, e):
	case got.Lost || len(got.Aside) > 0:
		e.stage = doubtful
	case got.Failure == nil:
		e.stage, s.flaked = cleared, s.flaked || !g.suspect.remote
		s.cleared++
	case got.Gate != g.until || got.KeptBoth:
		e.stage = doubtful
	default:
		g.failed = got
		g.suspect.failures++
	}
}

// confirmed reports whether a suspect's failure is no flake. One that was foretold saves a run, unless a gate has been caught flaking.
func (s *Screener) confirmed(c *suspect) bool {
	return c.failures >= bisect.FailuresToBlame || c.foretold && !s.flaked && c.failures == bisect.FailuresToBlame-1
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
	return rejected
}
