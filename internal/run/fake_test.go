package run_test

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/scope"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/source"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/planner"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A scenario is a run, and how the world treats it. Chances are from 0 to 1.
type scenario struct {
	seed     uint64
	units    []planner.Unit
	settings config.Settings
	sameTask bool

	// An agent takes from agentTime to ten times that. gateTime is for the merger's gate, and checkTime for a worker's.
	agentTime, gateTime, checkTime time.Duration
	// dearestCall is the most that one call of a model costs.
	dearestCall float64
	// The chances of an attempt: it fails its gate, changes nothing, meets a limit, or edits a file that others edit too.
	fails, unchanged, limited, shares float64
	// red is the chance that work fails only when merged, at most maxReds times a unit. named says that the failure names its file.
	red     float64
	maxReds int
	named   bool
	// pairs are units, by their places, whose first work fails only when both are merged.
	pairs [][2]int
	// ownGateTime, unless it is 0, gives each unit a gate of its own, which fails without its work and precedes the merger's.
	ownGateTime time.Duration
	// The chances of a screening on a fleet: its worker is lost, or gives the wrong verdict.
	lost, wrong float64
	// flaky is the chance that the merger's gate fails for no reason, and syncFails that the journal cannot be written.
	flaky, syncFails float64
	// caches makes the end worth an audit.
	caches bool
}

// A world is what outlasts a process: the journal, git and the attempts' receipts. It needs synctest's clock.
type world struct {
	scenario
	t     *testing.T
	store state.Store
	// mu guards all that follows, and every process.
	mu sync.Mutex
	repo
	// journal holds the synced records, and stored is their fold.
	journal [][]byte
	stored  *state.Run
	// onEvent, if set, is told of each synced event before it is folded.
	onEvent func(state.Event)

	records map[string]*unitRecord
	// receipts are what Salvage finds, by the attempt's key.
	receipts map[string]worker.Result
	// Each goroutine draws from a stream of its own, so that their order matters little.
	mergerRandom, diskRandom *rand.Rand
	// paid is what the receipts add up to.
	paid float64
	// working and screening add up the time that workers spent on attempts and screenings, and merging that of the merge jobs.
	working, screening, merging time.Duration
	// fed is when the last first attempt ended.
	fed time.Time
	// screenings counts them, and missed the culprits that the merger found itself.
	screenings, missed int
	// broke says that the user has ever made the branch red.
	broke bool

	// current is the latest process.
	current *process
}

func newWorld(t *testing.T, s scenario) *world {
	w := &world{scenario: s, t: t, store: state.Store(t.TempDir()), repo: newRepo(), stored: state.New(),
		records: map[string]*unitRecord{}, receipts: map[string]worker.Result{}, mergerRandom: s.stream(1), diskRandom: s.stream(2)}
	for i, u := range s.units {
		w.records[u.ID] = &unitRecord{random: s.stream(100 + i), needs: u.DependsOn}
	}
	for i, pair := range s.pairs {
		w.records[s.units[pair[0]].ID].pair, w.records[s.units[pair[1]].ID].pair = i+1, i+1
	}
	return w
}

func (s scenario) stream(n int) *rand.Rand { return rand.New(rand.NewPCG(s.seed, uint64(n))) }

func defaults(t *testing.T) config.Settings {
	resolved, err := config.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return resolved.Settings
}

func (w *world) lock() (unlock func()) {
	w.mu.Lock()
	return w.mu.Unlock
}

// unlocked calls f, which may wait for the loop or the clock, without the lock that the caller holds.
func (w *world) unlocked(f func()) {
	w.mu.Unlock()
	defer w.mu.Lock()
	f()
}

// spend lets time pass and adds it to total. It reports whether ctx has lasted.
func (w *world) spend(ctx context.Context, d time.Duration, total *time.Duration) bool {
	began := time.Now()
	w.unlocked(func() {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	})
	*total += time.Since(began)
	return ctx.Err() == nil
}

func (w *world) decode(line []byte) (e state.Event) {
	if err := json.Unmarshal(line, &e); err != nil {
		w.t.Error(err)
	}
	return e
}

// A process is one session's Env. Once it has been killed its loop winds down, but changes nothing in the world.
type process struct {
	*world
	quiet
	interrupt context.CancelFunc
	killed    bool
	// killIn, if positive, counts down the kill points to the one that kills it.
	killIn int
	// pending are the records that are not synced, and due says that some are more than notes.
	pending [][]byte
	due     bool
	orders  []state.Order
	// places counts the workers in use, and screeningHere the screenings on this machine. mergeJobs holds a value for each job in use.
	places, screeningHere int
	mergeJobs             chan struct{}
}

// session runs the real loop on what the journal holds. It has a simulated day for each unit, up to 200.
func (w *world) session(command sched.Command, killIn int) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(min(len(w.units), 200))*24*time.Hour)
	defer cancel()
	p, r := &process{world: w, interrupt: cancel, killIn: killIn, mergeJobs: make(chan struct{}, w.settings.MergeJobs)}, state.New()
	unlock := w.lock()
	w.current = p
	for _, line := range w.journal {
		r.Apply(w.decode(line))
	}
	resolved := w.setup(r)
	unlock()

	s, err := run.New(ctx, run.Options{Command: command}, resolved, r, run.Env{Journal: p, Branch: p, Merger: fakeMerger{p}, Host: p, Local: p, Tick: time.Minute})
	if err == nil {
		err = s.Commit()
	}
	if err == nil {
		err = s.Drive(ctx, unseen{})
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		w.t.Fatal("the session does not end")
	}
	return err
}

const theGate = "make test"

func (w *world) setup(r *state.Run) *setup.Setup {
	spec := state.Source{Command: source.Migrate}
	return setup.Setup{
		Target: setup.Target{Repo: new(git.Repo), Store: w.store, ID: state.Open{Format: state.Format, ID: "run", Branch: "feature"},
			Settings: config.Resolved{Settings: w.settings}, Source: source.None(spec), Spec: spec, Traits: source.Traits{SameTask: w.sameTask}},
		Commits: setup.Commits{Base: w.base.id, Head: w.head().id, Start: w.base.id},
		Agents:  setup.Agents{Worker: worker.Agent{Name: w.settings.Agent, Command: w.settings.AgentCmd}},
		Gates:   setup.Gates{Commands: []string{theGate}},
		Scopes: func(context.Context, string, ...string) func(string) scope.Scope {
			return func(string) scope.Scope { return scope.Scope{} }
		},
	}.WithPlan(planner.Plan{Units: slices.Clone(w.units)}, r)
}

func (p *process) kill() {
	p.killed = true
	p.interrupt()
}

// survives marks a point at which the process may be killed, and reports whether it is still alive.
func (p *process) survives() bool {
	if p.killIn--; p.killIn == 0 {
		p.kill()
	}
	return !p.killed
}

func (p *process) Append(e state.Event) {
	p.Note(e)
	p.due = true
}

func (p *process) Note(e state.Event) {
	line, err := json.Marshal(e)
	if err != nil {
		p.t.Error(err)
	}
	p.pending = append(p.pending, line)
}

var errDisk = errors.New("input/output error")

// Sync may be killed between any two records.
func (p *process) Sync() error {
	if !p.due {
		return nil
	}
	defer p.lock()()
	if p.diskRandom.Float64() < p.syncFails {
		return errDisk
	}
	for _, line := range p.pending {
		if !p.survives() {
			break
		}
		e := p.decode(line)
		if p.onEvent != nil {
			p.onEvent(e)
		}
		if m := e.Move; m != nil && m.Failure != nil && m.Failure.Merged {
			p.records[m.Unit].finished = false
		}
		p.journal = append(p.journal, line)
		p.stored.Apply(e)
	}
	p.survives()
	p.pending, p.due = nil, false
	return nil
}

func (p *process) Orders() (orders []state.Order) {
	defer p.lock()()
	orders, p.orders = p.orders, nil
	return orders
}

// quiet is the part of a Host that has nothing to tell.
type quiet struct{}

func (quiet) Begin() (string, error)                                    { return "", nil }
func (quiet) Start()                                                    {}
func (quiet) Tick(context.Context, view.Live) run.Report                { return run.Report{} }
func (quiet) BeforeStop(bool) run.Report                                { return run.Report{} }
func (quiet) AfterStop(context.Context) run.Report                      { return run.Report{} }
func (quiet) WriteProgress([]state.Change) error                        { return nil }
func (quiet) RepairProgress() error                                     { return nil }
func (quiet) DiskFull(worker.Failure) error                             { return nil }
func (quiet) Differences(context.Context, worktree.Role, string) string { return "" }

func (quiet) PromptParts(*setup.Setup, *state.Unit, worker.Request, []worker.Failure) (prompt.Parts, string) {
	return prompt.Parts{}, ""
}

// unseen is an Observer that shows nothing.
type unseen struct{}

func (unseen) Note(string)                        {}
func (unseen) Warn(string)                        {}
func (unseen) Changed(*state.Run, []state.Change) {}
func (unseen) Tick(*state.Run, view.Live)         {}
func (unseen) Render(context.Context) error       { return nil }
