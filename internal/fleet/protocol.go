// Package fleet runs attempts on other machines. Temporal queues them, notices
// lost workers and cancels; everything of any size travels through a git remote.
//
// An attempt is a workflow of one activity. The coordinator runs the workflow
// itself, so it can cancel with no worker there; workers run only the activity.
package fleet

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

// protocol changes whenever the two sides would misunderstand each other.
const protocol = 1

const (
	workflowName = "ralph-fanout-attempt"
	activityName = "attempt"

	// beatEvery is also how long a cancellation takes to reach a worker.
	beatEvery = 2 * time.Second
	// lostAfter lets a frozen worker swallow the retry too, and still has the next start within 30 s.
	lostAfter = 12 * time.Second
	// mostTries keeps an attempt that brings its machine down from doing so to the whole fleet.
	mostTries = 5
)

// The files of the commits that go to and fro, and their limits in bytes.
const (
	orderFile  = "order.json"
	replyFile  = "reply.json"
	logFile    = "log"
	promptFile = "prompt.md"
	streamFile = "stream.jsonl"
	patchFile  = "submodules.patch"

	mostReply = 4 << 20
	mostLog   = 64 << 20
)

// A ticket is all that Temporal is told of an attempt.
type ticket struct {
	Protocol int `json:"protocol"`
	// ID is the workflow's, and valid in a file or ref name.
	ID     string `json:"id"`
	Remote string `json:"remote"`
	Queue  string `json:"queue"`
	// Ref points at Commit, which holds the order and descends from the commits that it names.
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
}

type order struct {
	Request      worker.Request `json:"request"`
	Setup        string         `json:"setup,omitempty"`
	SetupTimeout time.Duration  `json:"setup_timeout,omitempty"`
	Project      string         `json:"project,omitempty"`
	Keep         []string       `json:"keep,omitempty"`
}

// A receipt names the commit that holds the reply. Only the try that Temporal
// accepted gets its receipt through, so what a lost worker pushes is never read.
type receipt struct {
	Try     int32  `json:"try"`
	Commit  string `json:"commit"`
	Machine string `json:"machine"`
}

type reply struct {
	Result worker.Result `json:"result"`
	// Error is a failure of the worker's machinery.
	Error string `json:"error,omitempty"`
	// Ended is on the worker's clock, like the result's spans.
	Ended time.Time `json:"ended"`
}

func replyRef(orderRef string, try int32) string { return fmt.Sprintf("%s.%d", orderRef, try) }

func attemptWorkflow(ctx workflow.Context, t ticket) (r receipt, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: t.Queue,
		// Each process of an attempt has its own limit.
		StartToCloseTimeout: 30 * 24 * time.Hour,
		HeartbeatTimeout:    lostAfter,
		// An interrupted attempt still brings its edits back.
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Second, BackoffCoefficient: 1, MaximumAttempts: mostTries},
	})
	err = workflow.ExecuteActivity(ctx, activityName, t).Get(ctx, &r)
	return r, err
}
