package fleet

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// A heartbeat sends an attempt's heartbeats, and acts on the answers. It goes through
// the client, because the SDK's own heartbeat cancels an activity as soon as the
// server fails to answer: a restart would cost every agent's work.
type heartbeat struct {
	m     *machine
	token []byte
	try   int32
	// earlier is what lost tries had used.
	earlier worker.Usage
	// owned lasts while the attempt is this worker's, and work until it is interrupted too.
	owned, work     context.Context
	stop, interrupt context.CancelFunc

	mu       sync.Mutex
	progress worker.Progress
	// heard is when the task came, or the last heartbeat that was answered went out.
	heard time.Time
}

func (m *machine) startHeartbeat(task context.Context) *heartbeat {
	info := activity.GetInfo(task)
	h := &heartbeat{m: m, token: info.TaskToken, try: info.Attempt, heard: time.Now()}
	var before progressRecord
	if activity.HasHeartbeatDetails(task) && activity.GetHeartbeatDetails(task, &before) == nil {
		h.earlier = sanitizeUsage(before.usageRecord)
	}
	h.owned, h.stop = context.WithCancel(context.Background())
	h.work, h.interrupt = context.WithCancel(m.ctx)
	context.AfterFunc(h.owned, h.interrupt)
	h.progress = worker.Progress{Stage: worker.StagePrepare, Machine: m.Name, Usage: h.earlier}
	go func() {
		if sleep(h.owned, firstHeartbeat) == nil {
			go h.awaitEnd(info.WorkflowExecution.ID, info.WorkflowExecution.RunID)
			h.keepBeating()
		}
	}()
	return h
}

func (h *heartbeat) keepBeating() {
	for {
		pause := heartbeatEvery
		if h.beat() != nil { // whether silence has lasted too long is for the server to say
			pause = heartbeatEvery / 10
		}
		if sleep(h.owned, pause) != nil {
			return
		}
	}
}

// awaitEnd follows the workflow's history, and sends a heartbeat as soon as that shows a cancellation
// or ends. So a stop does not wait for the next heartbeat; if the history cannot be read, it does.
func (h *heartbeat) awaitEnd(id, run string) {
	_ = throughOutage(h.owned, func() error {
		for events := h.m.client.GetWorkflowHistory(h.owned, id, run, true, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			if event, err := events.Next(); err != nil {
				return err
			} else if event.GetEventType() == enums.EVENT_TYPE_ACTIVITY_TASK_CANCEL_REQUESTED {
				break
			}
		}
		return h.beat()
	})
}

func (h *heartbeat) report(now worker.Progress) {
	now.Machine, now.Action, now.Usage = h.m.Name, text.Head(now.Action, 500), now.Plus(h.earlier)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.progress = now
}

func (h *heartbeat) beat() error {
	h.mu.Lock()
	progress, sent := h.progress, time.Now()
	h.mu.Unlock()
	ctx, cancel := context.WithTimeout(h.owned, lostAfter/3)
	defer cancel()
	err := h.m.client.RecordActivityHeartbeat(ctx, h.token, encodeProgress(progress))
	switch {
	case err == nil:
		h.mu.Lock()
		defer h.mu.Unlock()
		h.heard = sent
	case temporal.IsCanceledError(err):
		h.interrupt()
		return nil
	case isNotFound(err):
		h.stop()
	}
	return err
}

// confirm waits until the server is there to take the result, and still wants it.
func (h *heartbeat) confirm() error {
	h.mu.Lock()
	recent := time.Since(h.heard) < 2*time.Second
	h.mu.Unlock()
	if recent {
		return nil
	}
	return throughOutage(h.owned, h.beat)
}
