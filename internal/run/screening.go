package run

import (
	"context"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
)

// screenings is what the loop knows of the goroutines that screen.
type screenings struct {
	// ctx ends once nothing more will land.
	ctx    context.Context
	cancel context.CancelFunc
}

func (l *loop) startScreens(screens []sched.Screen) {
	for _, screen := range screens {
		s := Screening{Batch: l.batchOf(screen.Units), Until: screen.Until, Bare: screen.Bare, Remote: screen.Remote}
		s.Tip, s.Tests = screen.Tip, l.merger.tests[screen.Tip]
		l.background.Go(func() {
			got, err := l.env.Merger.Screen(l.screenings.ctx, s)
			l.post(func() { l.screened(screen, got, err) })
		})
	}
}

func (l *loop) screened(screen sched.Screen, got sched.Screened, err error) {
	switch {
	case l.screenings.ctx.Err() != nil:
		got = sched.Screened{Lost: true}
	case err != nil:
		got = sched.Screened{Lost: true}
		l.stopLanding(sched.OnError(err))
	}
	l.world.Screener.After(l.Run, screen, got)
}
