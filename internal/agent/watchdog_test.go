package agent

import (
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

func TestWatchdogClocks(t *testing.T) {
	// A letter a tick: silent, output, busy, ended.
	for ticks, want := range map[string]string{
		"ss":        "",
		"sss":       "agent was silent for 3s",
		"ssoss":     "",
		"ssosso":    "agent timed out after 6s",
		"ssbbbbbbb": "",
		"ssbbbs":    "agent was silent for 3s",
		"sseeeeeee": "",
	} {
		var tick rune
		a := newAttempt(Options{Timeout: 6 * time.Second, IdleTimeout: 3 * time.Second, Busy: func() bool { return tick == 'b' }}, func() {})
		var c clocks
		for _, tick = range ticks {
			a.wrote.Store(tick == 'o')
			a.terminal.Store(tick == 'e')
			a.advance(&c, defaultIntervals)
		}
		if _, reason, _ := a.cutShort(proc.Exit{}); reason != want {
			t.Errorf("%s: reason = %q, want %q", ticks, reason, want)
		}
	}
}

func TestProcessThatStaysIsEndedAndJudgedByItsResult(t *testing.T) {
	for result, want := range map[string]Ending{`"result":"ok"`: Finished, `"is_error":true,"api_error_status":529`: Throttled} {
		fakeClaude(t, `echo '{"type":"result",`+result+`}'; exec sleep 3600`)
		sup := proc.NewSupervisor(nil)
		r, err := runWith(t.Context(), sup.Run, Options{Name: "claude"}, intervals{tick: time.Millisecond, linger: time.Millisecond})
		_ = sup.Close()
		if err != nil || r.Ending != want {
			t.Errorf("report = %+v, %v; want %s", r, err, want)
		}
	}
}

func TestSilentCommandIsKilled(t *testing.T) {
	if r := run(t.Context(), t, Options{Command: "exec sleep 3600", IdleTimeout: time.Millisecond}); r.Ending != TimedOut {
		t.Errorf("report = %+v", r)
	}
}
