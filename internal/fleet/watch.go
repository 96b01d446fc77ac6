package fleet

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/converter"
	"golang.org/x/time/rate"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

const (
	// Each attempt's heartbeat is read this often, and all of them together no more than maxPolls times a second.
	pollEvery = 2 * time.Second
	maxPolls  = 50
	// idleAfter is how long attempts wait, with none running, before the user is told.
	idleAfter = 3 * time.Second
)

// A watcher is what the coordinator knows of the fleet as a whole.
type watcher struct {
	polls *rate.Limiter

	mu    sync.Mutex
	notes []string
	// told are the topics of tellOnce.
	told map[string]bool
	// taken are the attempts that a worker has, and busy is when there last was one.
	taken map[string]bool
	busy  time.Time
	// idle and down say that the user has been told so.
	idle, down bool
}

func newWatcher() watcher {
	return watcher{polls: rate.NewLimiter(maxPolls, 1), taken: map[string]bool{}, told: map[string]bool{}}
}

// Notes returns what the user has not been told yet.
func (r *Runner) Notes() []string {
	w := &r.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	notes := w.notes
	w.notes = nil
	return notes
}

func (w *watcher) tell(note string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
}

// tellOnce tells only the first note on a topic.
func (w *watcher) tellOnce(topic, note string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.told[topic] {
		w.told[topic], w.notes = true, append(w.notes, note)
	}
}

// sawServer reports whether its being down, or not, is news.
func (w *watcher) sawServer(down bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	news := w.down != down
	w.down = down
	return news
}

// sawAttempt notes whether a worker has the attempt, and reports whether the fleet has newly turned out to be idle.
func (w *watcher) sawAttempt(id string, taken bool, since time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if taken || w.taken[id] {
		w.taken[id], w.busy, w.idle = true, time.Now(), false
	}
	if !taken {
		delete(w.taken, id)
	}
	news := !w.idle && len(w.taken) == 0 && min(time.Since(w.busy), time.Since(since)) > idleAfter
	w.idle = w.idle || news
	return news
}

// watch reports an attempt's heartbeats until stop is called, which returns the last of them.
func (r *Runner) watch(id, unit string, report func(worker.Progress)) (stop func() worker.Progress) {
	ctx, cancel := context.WithCancel(context.Background())
	a := &watched{Runner: r, id: id, unit: unit, since: time.Now(), try: 1}
	var polling sync.WaitGroup
	polling.Go(func() {
		for sleep(ctx, pollEvery) == nil && r.watcher.polls.Wait(ctx) == nil {
			if a.poll(ctx) {
				report(a.last)
			}
		}
	})
	return func() worker.Progress {
		cancel()
		polling.Wait()
		// Some worker had it, however briefly.
		r.watcher.sawAttempt(id, true, time.Now())
		r.watcher.sawAttempt(id, false, time.Now())
		return a.last
	}
}

type watched struct {
	*Runner
	id, unit string
	since    time.Time
	try      int32
	last     worker.Progress
}

// poll brings last up to date, and reports whether it could.
func (a *watched) poll(ctx context.Context) bool {
	asking, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	described, err := a.client.DescribeWorkflow(asking, a.id, "")
	if ctx.Err() != nil {
		return false
	}
	server := a.Site.Server
	if down := isOutage(err); a.watcher.sawServer(down) {
		a.watcher.tell(map[bool]string{true: "Temporal at " + server.Address + " does not answer; waiting for it.", false: "Temporal answers again."}[down])
	}
	if err != nil || len(described.RawResponse.GetPendingActivities()) == 0 {
		return false
	}
	activity := described.RawResponse.GetPendingActivities()[0]
	var beat progressRecord
	if converter.GetDefaultDataConverter().FromPayloads(activity.GetHeartbeatDetails(), &beat) == nil && beat.Stage != "" {
		a.last = sanitizeProgress(beat)
	}
	if activity.GetAttempt() > a.try {
		a.try = activity.GetAttempt()
		a.watcher.tell(fmt.Sprintf("%s lost its worker and starts again, which costs no attempt.", text.Name(a.unit)))
	}
	taken := activity.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED
	if a.watcher.sawAttempt(a.id, taken, a.since) {
		a.watcher.tell(fmt.Sprintf("No worker is polling the queue %s, or all are busy with other runs; waiting. Start one with:\n  %s", server.queue(a.Remote), a.workerCommand()))
	}
	if !taken {
		a.last = worker.Progress{Stage: worker.StageWait, Action: "waiting for a worker", Usage: a.last.Usage}
	}
	return a.last.Stage != ""
}

func (r *Runner) workerCommand() string {
	s := r.Site.Server
	command := "ralph-fanout worker"
	for _, flag := range [][2]string{{"temporal", s.Address}, {"remote", r.Remote.String()}, {"namespace", s.Namespace}, {"task-queue", s.TaskQueue}} {
		if flag[1] != "" {
			command += " --" + flag[0] + " " + placeholder.Quote(flag[1])
		}
	}
	return command
}
