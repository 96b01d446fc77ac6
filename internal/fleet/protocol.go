// Package fleet runs attempts and screenings on other machines. Temporal queues them, notices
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
)

// protocol changes whenever the two sides would misunderstand each other.
const protocol = 2

const (
	workflowName = "ralph-fanout-attempt"
	activityName = "attempt"

	// Temporal Cloud bills each heartbeat. At this pace one may fail, or the server may be away for 7 s, before a worker counts as lost.
	heartbeatEvery = 5 * time.Second
	// firstHeartbeat names the machine. Work that is shorter needs none.
	firstHeartbeat = time.Second
	// lostAfter lets a frozen worker swallow the retry too, and still has the next start within 30 s.
	lostAfter = 12 * time.Second
	// maxTries keeps an attempt that brings its machine down from doing so to the whole fleet.
	maxTries = 5
)

// The files of the commits that are pushed in both directions, and their limits in bytes.
const (
	jobFile    = "order.json"
	replyFile  = "reply.json"
	logFile    = "log"
	promptFile = "prompt.md"
	streamFile = "stream.jsonl"
	patchFile  = "submodules.patch"

	maxReply = 4 << 20
	maxLog   = 64 << 20
)

// An activityInput is all that Temporal is told of an attempt or a screening.
type activityInput struct {
	Protocol int `json:"protocol"`
	// ID is the workflow's, and valid in a file or ref name.
	ID     string `json:"id"`
	Remote string `json:"remote"`
	Queue  string `json:"queue"`
	// Ref points at Commit, which holds the job and descends from the commits that it names.
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
}

// A job is an attempt and the set-up of its worktree.
type job struct {
	Request      requestRecord `json:"request"`
	Setup        string        `json:"setup,omitempty"`
	SetupTimeout time.Duration `json:"setup_timeout,omitempty"`
	Project      string        `json:"project,omitempty"`
	Keep         []string      `json:"keep,omitempty"`
}

// A provision says how a worker's worktrees are set up.
type provision struct {
	Setup        string        `json:"setup,omitempty"`
	SetupTimeout time.Duration `json:"setup_timeout,omitempty"`
	Project      string        `json:"project,omitempty"`
	Keep         []string      `json:"keep,omitempty"`
}

// An activityResult names the commit that holds the reply. Only the try that Temporal
// accepted gets its activityResult through, so what a lost worker pushes is never read.
type activityResult struct {
	Try     int32  `json:"try"`
	Commit  string `json:"commit"`
	Machine string `json:"machine"`
}

type reply struct {
	Result resultRecord `json:"result"`
	// Error is a failure of the worker's machinery.
	Error string `json:"error,omitempty"`
	// Ended is on the worker's clock, like the result's spans.
	Ended time.Time `json:"ended"`
}

func replyRef(jobRef string, try int32) string { return fmt.Sprintf("%s.%d", jobRef, try) }

func attemptWorkflow(ctx workflow.Context, t activityInput) (r activityResult, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: t.Queue,
		// Each process of an attempt has its own limit.
		StartToCloseTimeout: 30 * 24 * time.Hour,
		HeartbeatTimeout:    lostAfter,
		// An interrupted attempt still brings its edits back.
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Second, BackoffCoefficient: 1, MaximumAttempts: maxTries},
	})
	err = workflow.ExecuteActivity(ctx, activityName, t).Get(ctx, &r)
	return r, err
}
