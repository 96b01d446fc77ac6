package fleet

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// A screening is an activity of its own on the attempts' queue. So it takes an attempt's
// place, and a worker that is older than screenings turns it down and carries on.
const (
	screenWorkflowName = "ralph-fanout-screening"
	screenActivityName = "screening"

	// screenWithin is how long a screening waits for a free worker.
	screenWithin = 10 * time.Second
	// screenLimit only ends what has been forgotten: each gate has its own limit.
	screenLimit = 24 * time.Hour

	promptVariable = "RALPH_PROMPT_FILE="
)

// A screenJob is gates to run on Commit, which descends from Tip.
type screenJob struct {
	Provision provision `json:"provision"`
	// Run tells the runs apart that a worker serves.
	Run      string          `json:"run"`
	Commit   string          `json:"commit"`
	Tip      string          `json:"tip"`
	Gates    []screenGate    `json:"gates"`
	Ratchets []ratchetRecord `json:"ratchets,omitempty"`
	Timeout  time.Duration   `json:"timeout,omitempty"`
	Prompts  []string        `json:"prompts,omitempty"`
	// Paths are those that differ between the two commits.
	Paths []string `json:"paths,omitempty"`
	// These are as in worker.Reruns. Any other failure runs again on the coordinator, before it counts.
	Flaky  []string `json:"flaky,omitempty"`
	Needs  [][]int  `json:"needs,omitempty"`
	Serial bool     `json:"serial,omitempty"`
}

type screenGate struct {
	Gate gateRecord `json:"gate"`
	// Green says that it passes on the tip, on the coordinator.
	Green bool `json:"green,omitempty"`
	// Prompt counts from 1 in the job's Prompts.
	Prompt int `json:"prompt,omitempty"`
}

// A screenResult has nothing that a gate printed, so Temporal may carry it.
type screenResult struct {
	Machine string `json:"machine"`
	// Took has the time of each gate that ran, and Failed says that the last of them failed.
	Took   []time.Duration `json:"took,omitempty"`
	Failed bool            `json:"failed,omitempty"`
	// Named are the indexes of the job's Paths that the failure's output names.
	Named []int `json:"named,omitempty"`
	// RedTip, if set, is how the tip itself fails on this worker, which then gives no verdict.
	RedTip string `json:"red_tip,omitempty"`
}

// screenWorkflow asks one worker. It is the coordinator that asks another, since it has each refusal to tell of.
func screenWorkflow(ctx workflow.Context, t activityInput) (r screenResult, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{TaskQueue: t.Queue, ScheduleToStartTimeout: screenWithin,
		StartToCloseTimeout: screenLimit, HeartbeatTimeout: lostAfter, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1}})
	err = workflow.ExecuteActivity(ctx, screenActivityName, t).Get(ctx, &r)
	return r, err
}
