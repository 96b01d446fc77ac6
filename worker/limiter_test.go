package worker

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestWorktreesAreMadeOnlyWhileTheirAgentsWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &worktreeLimiter{cores: 2, limit: 8}
		var all []*worktreeRequest
		for range 8 {
			all = append(all, s.request())
		}
		expect := func(when string, made int, held ...*worktreeRequest) {
			t.Helper()
			synctest.Wait()
			if s.made != made || !slices.Equal(s.held, held) {
				t.Fatalf("%s: %d worktrees and %d holders, want %d and %d", when, s.made, len(s.held), made, len(held))
			}
		}
		expect("at first", 2, all[:2]...)

		s.setStage(all[0], StageAgent, 0)
		s.release(all[0])
		time.Sleep(time.Minute)
		expect("after an instant agent", 2, all[1:3]...)

		s.setStage(all[1], StageAgent, 0)
		s.setStage(all[1], StageGate, 0)
		time.Sleep(time.Minute)
		expect("during a long gate", 2, all[1:3]...)

		s.setStage(all[2], StageAgent, 0)
		time.Sleep(time.Minute)
		expect("during a long agent", 7, all[1:]...)
	})
}

func TestTheMergersGateRunsNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gates, order := &gateLimiter{limit: 1, running: 1}, make(chan string, 3)
		cancelled, cancel := context.WithCancel(t.Context())
		for _, name := range []string{"cancelled", "first", "second", "merger"} {
			go func() {
				ctx := t.Context()
				if name == "cancelled" {
					ctx = cancelled
				}
				if gates.acquire(ctx, name == "merger", func() {}) == nil {
					order <- name
					gates.release()
				}
			}()
			synctest.Wait()
		}
		cancel()
		synctest.Wait()
		gates.release()
		if got := []string{<-order, <-order, <-order}; !slices.Equal(got, []string{"merger", "first", "second"}) {
			t.Errorf("the order is %q", got)
		}
	})
}

func TestTheFirstGateHasAHeadStart(t *testing.T) {
	for name, c := range map[string]struct {
		jobs int
		// first is how long the first gate runs, and want how long the next two wait.
		first, want time.Duration
	}{
		"until it ends":          {0, 5 * time.Second, 5 * time.Second},
		"but not for long":       {0, time.Hour, headStart},
		"unless jobs were given": {3, time.Hour, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				gates, start, waited := newGateLimiter(c.jobs), time.Now(), make(chan time.Duration, 3)
				gates.limit = 3
				for range 3 {
					go func() {
						if gates.acquire(t.Context(), false, func() {}) == nil {
							waited <- time.Since(start)
						}
					}()
				}
				time.AfterFunc(c.first, gates.release)
				if got := []time.Duration{<-waited, <-waited, <-waited}; !slices.Equal(got, []time.Duration{0, c.want, c.want}) {
					t.Errorf("the gates waited %v, want 0 and then %v", got, c.want)
				}
			})
		})
	}
}
