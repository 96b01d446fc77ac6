package run

import (
	"context"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/fleet"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// An Env is all that a session does to the world. Open makes the real one; tests and the simulation bring their own.
type Env struct {
	Journal  Journal
	Branch   Branch
	Merger   Merger
	Reviewer Reviewer
	Host     Host
	Local    Local
	// Fleet is set when the agents' attempts run on other machines.
	Fleet *fleet.Runner
	// Tick is how often the loop wakes by itself.
	Tick time.Duration

	// syncer is nil where there is no git.
	syncer *syncer
}

// A Journal stores events.
type Journal interface {
	// Append queues an event for the next Sync, and Note one that is not worth a Sync of its own.
	Append(state.Event)
	Note(state.Event)
	Sync() error
}

// A Branch is the run's branch in git.
type Branch interface {
	// Look returns nil while the tip is the one that r knows. exists is false before the first work.
	Look(ctx context.Context, r *state.Run) (moved *sched.Branch, exists bool, err error)
	// Base is the commit that r's tip stands on, which a rebase or a merge may have changed.
	Base(ctx context.Context, r *state.Run) (string, error)
	Create(ctx context.Context, r *state.Run) error
	// Landings are the commits with the run's trailers after since and up to tip, by unit.
	Landings(ctx context.Context, since, tip string) (map[string]string, error)
	// Commits are all of those commits, oldest first.
	Commits(ctx context.Context, since, tip string) ([]string, error)
}

// A Merger lands batches, off the loop's goroutine. Screen and Kept may be called at any time, and the others
// one at a time. It runs at most --merge-jobs verifications on this machine at once, the landing's first.
type Merger interface {
	Land(ctx context.Context, b Batch) (sched.Round, error)
	// Screen tries offers on a tip, once, and never moves the branch.
	Screen(ctx context.Context, s Screening) (sched.Screened, error)
	// Prepare readies what the first landing on commit will need.
	Prepare(ctx context.Context, commit string) error
	// Kept lists the caches and derived files that its gates have seen.
	Kept() []string
}

// A Batch is queued units for the merger, and who is told of their progress.
type Batch struct {
	Tip    string
	Offers []Offer
	// Jobs is how many verifications the landing may ask for at once.
	Jobs int
	// Staging, if set, is the ref to move in place of the branch.
	Staging string
	// Green are the gates that have passed on the branch.
	Green map[string]bool
	// Flaky, Serial and Tests are as in a worker.Known.
	Flaky  []string
	Serial bool
	Tests  map[string]int

	// Watch is told of each verification and its gates.
	Watch *Watch
	// OnVerified is told how long a verification that passed took.
	OnVerified func(time.Duration)
	// OnObserved is told what verifications showed, before any landing that follows from them.
	OnObserved func(Observation)
	// OnRejected is told of a unit that fails the guards.
	OnRejected func(sched.Rejection)
	// OnLanded is told of each move of the branch, and of the gates that passed there without a unit.
	OnLanded func(landings []merge.Landing, passed []string)
}

// A Screening is one verification of a batch. Only its Watch and OnObserved are told of it.
type Screening struct {
	Batch
	// Until, if set, is the id of the last gate to run. Offers that have no such gate run all of theirs.
	Until string
	// Bare runs the offers' gates on the tip itself, without their work.
	Bare bool
	// Remote has a worker of the fleet run the gates.
	Remote bool
}

// An Offer is a queued unit as the merger may see it.
type Offer struct {
	Request         worker.Request
	Commit, Subject string
	// Body follows the subject in its commit's message.
	Body string
	// Comment is the reviewer's that it applies, if any.
	Comment string
	// Original is the commit that it replays, if any. Unchecked says that this is a person's.
	Original  string
	Unchecked bool
	// Blamed is the failure for which its previous work was turned down here, if it was.
	Blamed *worker.Failure
	// KeepBoth is as in a merge.Candidate.
	KeepBoth bool
	// LeftOut are the ignored files that its agent touched.
	LeftOut []string
}

// Local runs attempts and gates on this machine, as a *worker.Local does.
type Local interface {
	worker.Runner
	worker.GateRunner
	Prepare(ctx context.Context, commit string, n int)
	Findings(ctx context.Context, r worker.FindingsRequest) ([]worker.Finding, error)
	KnownFindings(ctx context.Context, r worker.FindingsRequest) (findings []worker.Finding, known bool)
	Break(ctx context.Context, r worker.Request, file string) (*worker.Proof, error)
	Salvage(ctx context.Context, r worker.Request) (worker.Result, error)
	RunHook(ctx context.Context, h worker.Hook) (*worker.Failure, error)
}

// A Host is the user's machine around the run. Only DiskFull and Differences are called off the loop's goroutine.
type Host interface {
	// Begin comes before the session's first sync, and Start before its first step.
	Begin() (note string, err error)
	Start()
	// Tick is called regularly, when all that has ended is in the journal. work ends with an interruption.
	Tick(work context.Context, live view.Live) Report
	// BeforeStop comes when nothing else is running, and AfterStop once the run's end is in the journal.
	BeforeStop(agentStarted bool) Report
	AfterStop(work context.Context) Report

	// Orders are those that other processes have sent since the last call.
	Orders() []state.Order
	// WriteProgress adds units that have just changed to progress.txt, and RepairProgress what a crash kept out of it.
	WriteProgress([]state.Change) error
	RepairProgress() error
	// PromptParts gathers what the agent of an attempt is told. red are the gates that failed at the baseline.
	PromptParts(s *setup.Setup, u *state.Unit, request worker.Request, red []worker.Failure) (parts prompt.Parts, warning string)
	// DiskFull returns an error if a failure is the disk's and not the work's.
	DiskFull(worker.Failure) error
	// Differences says how a worktree differs from the checkout, as a paragraph to append to what failed there.
	Differences(ctx context.Context, role worktree.Role, failed string) string
}

// A Report is what a Host has to tell.
type Report struct {
	// Writes are to the user's checkout, settings or environments.
	Writes          []state.Outside
	Notes, Warnings []string
}
