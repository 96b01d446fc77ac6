package sched

import (
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// fewestParts takes as many runs to find a culprit as halving does, in half the rounds.
const fewestParts = 4

// A Screen is a screening to start. Its outcome goes to After.
type Screen struct {
	Tip   string
	Units []*state.Unit
	// Until, if set, is the last gate to run.
	Until string
	// Bare runs the units' gates without their work, and Remote runs them on a worker.
	Bare, Remote bool

	group *group
}

// Start returns the screenings to start with a decision that allows them. On a fleet they take workers' places from its starts.
func (s *Screener) Start(r *state.Run, p Policy, w World, d *Decision) (screens []Screen) {
	if !d.Screen {
		return nil
	}
	local := p.MergeJobs - s.local
	if w.Merging || len(d.Merge) > 0 || d.ProveMerged {
		local--
	}
	remote := p.Jobs - len(r.Running) - s.remote
	// places are where groups are screened, and wanted is how many of those could be an agent's.
	places, wanted := &local, 0
	if s.Fleet {
		places, wanted = &remote, len(d.Start)
	}
	// start reports whether g need wait no longer.
	start := func(g *group) bool {
		screen, free := Screen{Tip: r.Tip, Until: g.until, Remote: s.Fleet && g.tip == "" && !g.lost, group: g}, &local
		if screen.Remote {
			free = &remote
		}
		if *free <= 0 {
			return false
		}
		if queued := s.stillQueued(r, g.entries); len(queued) > 0 {
			g.entries = queued
			*free--
			screens = append(screens, s.begin(screen))
		} else if g.check != nil {
			g.check.ended = true
		}
		return true
	}

	s.retrySuspects(r, func() bool { return local > 0 }, start)
	s.ready = slices.DeleteFunc(s.ready, start)
	for len(s.red) > 0 && *places > 0 {
		// The smallest is the nearest to an answer.
		smallest := slices.MinFunc(s.red, func(a, b *group) int { return len(a.entries) - len(b.entries) })
		parts := split(s.stillQueued(r, smallest.entries), smallest.failed, (*places-wanted)/len(s.red))
		s.red, s.ready = slices.DeleteFunc(s.red, func(g *group) bool { return g == smallest }), append(s.ready, slices.DeleteFunc(parts, start)...)
	}
	for size := s.groupSize(r); len(s.fresh) > 0 && *places > 0; {
		n, waited := min(size, len(s.fresh)), w.Now.Sub(s.fresh[0].unit.Since)
		spare := *places - wanted
		if n < size && (spare <= 0 && waited < w.Took.Verification || moreAreNear(r, w, waited)) {
			break
		}
		if spare > 0 {
			n = min(n, (len(s.fresh)+spare-1)/spare)
		}
		start(&group{entries: s.fresh[:n]})
		s.fresh = s.fresh[n:]
	}
	if s.Fleet {
		d.Start = d.Start[:min(len(d.Start), max(0, remote))]
	}
	return screens
}

// begin counts a screening as in flight, and fills it in from its group.
func (s *Screener) begin(screen Screen) Screen {
	g := screen.group
	if s.started++; screen.Remote {
		s.remote++
	} else {
		s.local++
	}
	if g.tip != "" {
		screen.Tip = g.tip
	}
	if g.check != nil {
		screen.Bare, g.check.began = true, s.started
	}
	for _, e := range g.entries {
		screen.Units = append(screen.Units, e.unit)
	}
	return screen
}

// groupSize is so many units that about half of the groups pass, which tells the most.
func (s *Screener) groupSize(r *state.Run) int {
	culprits := max(1, r.Culprits-s.repeated)
	return max(2, 7*(r.Count(state.Landed)+s.cleared+culprits)/(10*culprits))
}

// split divides the entries of a red group among the free jobs. A unit whose file the failure names is a part of its own.
func split(entries []*entry, failed Screened, free int) (parts []*group) {
	ways := max(fewestParts, free)
	named := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool {
		return !slices.ContainsFunc(e.unit.Paths, func(path string) bool { return strings.Contains(failed.Failure.Output, path) })
	})
	switch {
	case len(named) == 1 && len(entries) > 1:
		parts = []*group{{entries: named, until: failed.Gate}}
		entries, ways = slices.DeleteFunc(entries, func(e *entry) bool { return e == named[0] }), max(1, free-1)
	case 2*len(entries) <= 3*ways: // a round for the few pairs would cost more than it saves
		ways = len(entries)
	}
	ways = min(ways, len(entries))
	for i := range ways {
		parts = append(parts, &group{entries: entries[i*len(entries)/ways : (i+1)*len(entries)/ways], until: failed.Gate})
	}
	return parts
}
