package fleet

import (
	"time"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

// These records are what travels between machines. They mirror worker's types, whose comments
// explain the fields, and are apart from them so that the public API cannot change the protocol.

type requestRecord struct {
	Key        string           `json:"key"`
	Ref        string           `json:"ref"`
	Unit       string           `json:"unit"`
	Files      []string         `json:"files,omitempty"`
	Attempt    int              `json:"attempt"`
	Base       string           `json:"base"`
	Prior      string           `json:"prior,omitempty"`
	SkipAgent  bool             `json:"skip_agent,omitempty"`
	NoAgent    bool             `json:"no_agent,omitempty"`
	SkipIfDone bool             `json:"skip_if_done,omitempty"`
	MustChange bool             `json:"must_change,omitempty"`
	Iteration  *iterationRecord `json:"iteration,omitempty"`
	Prompt     string           `json:"prompt,omitempty"`
	Shared     string           `json:"shared,omitempty"`
	Agent      agentRecord      `json:"agent"`
	Checks     checksRecord     `json:"checks"`
	Verifier   *verifierRecord  `json:"verifier,omitempty"`
	Delay      time.Duration    `json:"delay,omitempty"`
	BudgetUSD  float64          `json:"budget_usd,omitempty"`
	Subject    string           `json:"subject,omitempty"`
	Drop       []string         `json:"drop,omitempty"`
	Notes      string           `json:"notes,omitempty"`
	Known      knownRecord      `json:"known,omitzero"`
}

type knownRecord struct {
	Flaky   []string       `json:"flaky,omitempty"`
	Serial  bool           `json:"serial,omitempty"`
	Failure string         `json:"failure,omitempty"`
	Tests   map[string]int `json:"tests,omitempty"`
}

type iterationRecord struct {
	Promise   string `json:"promise"`
	Task      string `json:"task"`
	Path      string `json:"path"`
	Unclaimed bool   `json:"unclaimed,omitempty"`
	Summary   string `json:"summary,omitempty"`
}

type agentRecord struct {
	Name        string        `json:"name,omitempty"`
	Command     string        `json:"command,omitempty"`
	Model       string        `json:"model,omitempty"`
	Args        []string      `json:"args,omitempty"`
	Permissions string        `json:"permissions,omitempty"`
	Commands    []string      `json:"commands,omitempty"`
	Domains     []string      `json:"domains,omitempty"`
	Rules       []string      `json:"rules,omitempty"`
	Deny        []string      `json:"deny,omitempty"`
	NoStopHook  bool          `json:"no_stop_hook,omitempty"`
	Timeout     time.Duration `json:"timeout,omitempty"`
	IdleTimeout time.Duration `json:"idle_timeout,omitempty"`
	MaxTurns    int           `json:"max_turns,omitempty"`
	InputPrice  float64       `json:"input_price,omitempty"`
	OutputPrice float64       `json:"output_price,omitempty"`
	Overage     bool          `json:"overage,omitempty"`
}

type verifierRecord struct {
	Agent    agentRecord `json:"agent"`
	Task     string      `json:"task"`
	Shared   string      `json:"shared,omitempty"`
	Criteria []string    `json:"criteria,omitempty"`
}

type checksRecord struct {
	Fix        []string        `json:"fix,omitempty"`
	Hooks      bool            `json:"hooks,omitempty"`
	DoneWhen   string          `json:"done_when,omitempty"`
	Gates      []string        `json:"gates,omitempty"`
	Ratchets   []ratchetRecord `json:"ratchets,omitempty"`
	MergeGates []string        `json:"merge_gates,omitempty"`
	Inherited  []gateRecord    `json:"inherited,omitempty"`
	Protect    []string        `json:"protect,omitempty"`
	Allow      []string        `json:"allow,omitempty"`
	Regenerate []string        `json:"regenerate,omitempty"`
	Union      []string        `json:"union,omitempty"`
	Detect     bool            `json:"detect,omitempty"`
	FreeGates  bool            `json:"free_gates,omitempty"`
	KeepConfig bool            `json:"keep_config,omitempty"`
	KeepTests  bool            `json:"keep_tests,omitempty"`
	Timeout    time.Duration   `json:"timeout,omitempty"`
}

type gateRecord struct {
	Command     string   `json:"command"`
	Env         []string `json:"env,omitempty"`
	Merge       bool     `json:"merge,omitempty"`
	Label       string   `json:"label,omitempty"`
	Ratchet     bool     `json:"ratchet,omitempty"`
	BaseCommand string   `json:"base_command,omitempty"`
}

type ratchetRecord struct {
	Command   string   `json:"command"`
	Clean     []string `json:"clean,omitempty"`
	Tolerated []string `json:"tolerated,omitempty"`
}

// A resultRecord has only what a worker has a say in. The coordinator works out the rest of a worker.Result.
type resultRecord struct {
	Outcome   worker.Outcome `json:"outcome"`
	Commit    string         `json:"commit,omitempty"`
	LeftOut   []string       `json:"left_out,omitempty"`
	AgentDone bool           `json:"agent_done,omitempty"`
	Unclaimed bool           `json:"unclaimed,omitempty"`
	Question  string         `json:"question,omitempty"`
	Failure   failureRecord  `json:"failure,omitzero"`
	Learnings []string       `json:"learnings,omitempty"`
	Notes     []string       `json:"notes,omitempty"`
	usageRecord
	Windows   []windowRecord     `json:"windows,omitempty"`
	Stopped   string             `json:"stopped,omitempty"`
	ResetAt   time.Time          `json:"reset_at,omitzero"`
	Spans     []spanRecord       `json:"spans,omitempty"`
	Summary   string             `json:"summary,omitempty"`
	Flakes    []flakeRecord      `json:"flakes,omitempty"`
	LostTests []testCountRecord  `json:"lost_tests,omitempty"`
	Action    string             `json:"action,omitempty"`
	Ticked    []string           `json:"ticked,omitzero"`
	Gates     []gateResultRecord `json:"gates,omitempty"`
}

type flakeRecord struct {
	Gate     string   `json:"gate"`
	Tests    []string `json:"tests,omitempty"`
	Kind     string   `json:"kind,omitempty"`
	Collides bool     `json:"collides,omitempty"`
}

type testCountRecord struct {
	Gate   string `json:"gate"`
	Before int    `json:"before"`
	After  int    `json:"after"`
}

type failureRecord struct {
	Reason  string   `json:"reason"`
	Gate    string   `json:"gate,omitempty"`
	Output  string   `json:"output,omitempty"`
	Denied  []string `json:"denied,omitempty"`
	Headway bool     `json:"headway,omitempty"`
	NoEdits bool     `json:"no_edits,omitempty"`
}

type usageRecord struct {
	InputTokens  int64    `json:"input_tokens,omitempty"`
	OutputTokens int64    `json:"output_tokens,omitempty"`
	CachedTokens int64    `json:"cached_tokens,omitempty"`
	CostUSD      *float64 `json:"cost_usd,omitempty"`
	Estimated    bool     `json:"estimated,omitempty"`
	Incomplete   bool     `json:"incomplete,omitempty"`
}

type windowRecord struct {
	Agent   string    `json:"agent"`
	Name    string    `json:"name"`
	Used    float64   `json:"used"`
	ResetAt time.Time `json:"reset_at,omitzero"`
}

type spanRecord struct {
	Stage   worker.Stage `json:"stage"`
	Start   time.Time    `json:"start"`
	Command string       `json:"command,omitempty"`
}

type gateResultRecord struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
}

type progressRecord struct {
	Stage   worker.Stage `json:"stage"`
	Action  string       `json:"action,omitempty"`
	Machine string       `json:"machine,omitempty"`
	usageRecord
	Windows []windowRecord `json:"windows,omitempty"`
}

func encodeRequest(r worker.Request) requestRecord {
	c := r.Checks
	out := requestRecord{Key: r.Key, Ref: r.Ref, Unit: r.Unit, Files: r.Files, Attempt: r.Attempt, Base: r.Base, Prior: r.Prior,
		SkipAgent: r.SkipAgent, NoAgent: r.NoAgent, SkipIfDone: r.SkipIfDone, MustChange: r.MustChange, Iteration: (*iterationRecord)(r.Iteration),
		Prompt: r.Prompt, Shared: r.Shared, Agent: agentRecord(r.Agent), Delay: r.Delay, BudgetUSD: r.BudgetUSD, Subject: r.Subject, Drop: r.Drop, Notes: r.Notes, Known: knownRecord(r.Known),
		Checks: checksRecord{KeepTests: c.KeepTests, Fix: c.Fix, Hooks: c.Hooks, DoneWhen: c.DoneWhen, Gates: c.Gates, MergeGates: c.MergeGates, Protect: c.Protect, Allow: c.Allow,
			Regenerate: c.Regenerate, Union: c.Union, Detect: c.Detect, FreeGates: c.FreeGates, KeepConfig: c.KeepConfig, Timeout: c.Timeout,
			Inherited: each(c.Inherited, func(g worker.Gate) gateRecord { return gateRecord(g) }),
			Ratchets:  each(c.Ratchets, func(r worker.Ratchet) ratchetRecord { return ratchetRecord(r) })}}
	if v := r.Verifier; v != nil {
		out.Verifier = &verifierRecord{agentRecord(v.Agent), v.Task, v.Shared, v.Criteria}
	}
	return out
}

func decodeRequest(r requestRecord) worker.Request {
	c := r.Checks
	out := worker.Request{Key: r.Key, Ref: r.Ref, Unit: r.Unit, Files: r.Files, Attempt: r.Attempt, Base: r.Base, Prior: r.Prior,
		SkipAgent: r.SkipAgent, NoAgent: r.NoAgent, SkipIfDone: r.SkipIfDone, MustChange: r.MustChange, Iteration: (*worker.Iteration)(r.Iteration),
		Prompt: r.Prompt, Shared: r.Shared, Agent: worker.Agent(r.Agent), Delay: r.Delay, BudgetUSD: r.BudgetUSD, Subject: r.Subject, Drop: r.Drop, Notes: r.Notes, Known: worker.Known(r.Known),
		Checks: worker.Checks{KeepTests: c.KeepTests, Fix: c.Fix, Hooks: c.Hooks, DoneWhen: c.DoneWhen, Gates: c.Gates, MergeGates: c.MergeGates, Protect: c.Protect, Allow: c.Allow,
			Regenerate: c.Regenerate, Union: c.Union, Detect: c.Detect, FreeGates: c.FreeGates, KeepConfig: c.KeepConfig, Timeout: c.Timeout,
			Inherited: each(c.Inherited, func(g gateRecord) worker.Gate { return worker.Gate(g) }),
			Ratchets:  each(c.Ratchets, func(r ratchetRecord) worker.Ratchet { return worker.Ratchet(r) })}}
	if v := r.Verifier; v != nil {
		out.Verifier = &worker.Verifier{Agent: worker.Agent(v.Agent), Task: v.Task, Shared: v.Shared, Criteria: v.Criteria}
	}
	return out
}

// encodeResult's inverse is sanitizeResult, as encodeProgress's is sanitizeProgress.
func encodeResult(r worker.Result) resultRecord {
	f := r.Failure
	return resultRecord{Outcome: r.Outcome, Commit: r.Commit, LeftOut: r.LeftOut, AgentDone: r.AgentDone, Unclaimed: r.Unclaimed, Learnings: r.Learnings, Notes: r.Notes,
		Failure: failureRecord{f.Reason, f.Gate, f.Output, f.Denied, f.Headway, f.NoEdits}, usageRecord: usageRecord(r.Usage), Windows: each(r.Windows, encodeWindow),
		Question: r.Question, Stopped: r.Stopped, ResetAt: r.ResetAt, Summary: r.Summary, Action: r.Action, Ticked: r.Ticked,
		Flakes:    each(r.Flakes, func(f worker.Flake) flakeRecord { return flakeRecord(f) }),
		LostTests: each(r.LostTests, func(c worker.TestCount) testCountRecord { return testCountRecord(c) }),
		Spans:     each(r.Spans, func(s worker.Span) spanRecord { return spanRecord(s) }),
		Gates:     each(r.Gates, func(g worker.GateResult) gateResultRecord { return gateResultRecord{g.Command, g.Passed} })}
}

func encodeProgress(p worker.Progress) progressRecord {
	return progressRecord{p.Stage, p.Action, p.Machine, usageRecord(p.Usage), each(p.Windows, encodeWindow)}
}

func encodeWindow(w worker.Window) windowRecord { return windowRecord(w) }

func each[From, To any](all []From, convert func(From) To) (out []To) {
	for _, v := range all {
		out = append(out, convert(v))
	}
	return out
}
