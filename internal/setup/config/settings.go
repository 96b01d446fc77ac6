// Package config defines the settings and layers them: a flag beats a variable,
// which beats ralph-fanout.toml. One struct gives the flags, the keys and the
// variables, so that they cannot drift apart.
package config

import "time"

// Settings are everything that a user can set. The tag "name" is the flag and
// the key. Of the settings that share a "rival" tag, only those of the highest
// layer count. A "path" is relative to the current folder, or in the file to its folder,
// unless it is one of the words in that tag.
//
// A run names a setting with show:"always" at its start, if it is set. One with show:"never" is
// left out of the list of settings, or has a line of its own there.
//
// Failed units get another try when a setting with approach:"agent" or approach:"gates" changes.
// Stored hashes hold the "fixed" ones by position, so never add or reorder those.
type Settings struct {
	// Patterns stand in for migrate's arguments, so they have no flag.
	Patterns []string `name:"patterns" show:"always"`
	// Config is a flag of every command, and no key.
	Config string `name:"config" show:"always" path:""`
	Selection
	Stories
	Iterating
	Common
}

// Selection picks the files of a migration.
type Selection struct {
	Exclude    []string `name:"exclude" group:"Files" sep:"none" placeholder:"GLOB" help:"Leave out matching files. Repeatable."`
	Grep       string   `name:"grep" show:"always" group:"Files" placeholder:"REGEX" help:"Only files whose content matches."`
	FilesFrom  string   `name:"files-from" group:"Files" path:"" placeholder:"FILE" help:"Take paths from a file, one a line; - is standard input."`
	ErrorsFrom string   `name:"errors-from" show:"always" group:"Files" placeholder:"CMD" help:"Only files in which this compiler or linter reports findings. A unit is done when its files have none."`
	GroupBy    string   `name:"group-by" group:"Files" oneof:"dir" placeholder:"dir" help:"One unit per folder."`
	Batch      int      `name:"batch" group:"Files" min:"1" max:"1000" placeholder:"N" help:"Files per unit."`
	Limit      int      `name:"limit" group:"Files" min:"0" placeholder:"N" help:"Only the first N units."`
	Order      string   `name:"order" show:"always" group:"Files" path:"imports,none" placeholder:"imports|FILE" help:"Start a file once those that it imports have ended. FILE is a graph from madge or ruff; none turns it off."`

	Before string `name:"before" group:"First and last step" path:"" placeholder:"TASK.md" help:"A task that lands before any file is migrated."`
	After  string `name:"after" group:"First and last step" path:"" placeholder:"TASK.md" help:"A task that runs once every file is done."`
}

// Stories applies to a PRD.
type Stories struct {
	Independent bool `name:"independent" help:"Run the stories of a PRD without dependencies in parallel, not in priority order."`
}

// Iterating applies to a loop.
type Iterating struct {
	Promise string `name:"promise" default:"COMPLETE" placeholder:"WORD" help:"The word with which the agent claims completion."`
}

// LoopDefaults are the defaults that differ for a loop, whose attempts are many and short.
func LoopDefaults() Layer {
	return Layer{Values: Values{"attempts": {"30"}, "timeout": {"5m"}}}
}

// Common applies to every kind of run.
type Common struct {
	Jobs       int      `name:"jobs" short:"j" default:"4" min:"1" max:"1000" placeholder:"N" help:"Attempts at once."`
	Canary     int      `name:"canary" default:"3" min:"0" placeholder:"N" help:"Units that must land before the rest start; 0 turns it off."`
	Prompt     string   `name:"prompt" show:"never" short:"p" rival:"prompt" placeholder:"TEXT" help:"The task."`
	PromptFile string   `name:"prompt-file" show:"never" rival:"prompt" path:"" placeholder:"FILE" help:"Read the task from a file (default: PROMPT.md, .claude/PROMPT.md)."`
	Gate       []string `name:"gate" show:"never" rival:"gate" sep:"none" placeholder:"CMD" help:"A check of each unit and of the merged result. Repeatable (default: detected)."`
	Branch     string   `name:"branch" show:"never" placeholder:"NAME" help:"The feature branch (default: ralph/<slug>)."`

	Agent         string        `name:"agent" show:"never" aliases:"tool" rival:"agent" placeholder:"NAME" help:"claude, codex, gemini, opencode or amp (default: the first on PATH)."`
	AgentCmd      string        `name:"agent-cmd" show:"never" rival:"agent" placeholder:"CMD" help:"Any shell command as the agent. It gets the prompt on standard input."`
	ModelCmd      string        `name:"model-cmd" show:"never" group:"Agent" rival:"agent" placeholder:"CMD" help:"Any other coding agent's CLI, treated as a model. It gets the prompt on standard input and prints its answer."`
	Attempts      int           `name:"attempts" group:"Agent" default:"3" min:"1" max:"1000" placeholder:"N" help:"Fresh agent processes per unit (default: 3; loop: 30)."`
	MaxIterations int           `name:"max-iterations" group:"Agent" min:"0" placeholder:"N" help:"Pause after this many agent starts in the whole run."`
	Timeout       time.Duration `name:"timeout" group:"Agent" default:"20m" placeholder:"TIME" help:"Time limit of each agent process (default: 20m; loop: 5m)."`
	Breaker       int           `name:"breaker" group:"Agent" default:"10" min:"0" placeholder:"N" help:"Pause after this many failed units with no landing between; 0 turns it off."`
	NoQuestions   bool          `name:"no-questions" show:"always" group:"Agent" help:"Have a model decide and leave a note, rather than ask you."`

	Model       string        `name:"model" approach:"agent,fixed" show:"always" placeholder:"A,B" help:"The model. Several, comma-separated, move up one per attempt."`
	AgentArg    []string      `name:"agent-arg" approach:"agent,fixed" group:"Agent" sep:"none" placeholder:"ARG" help:"An argument for the agent's CLI. Repeatable."`
	Codemod     string        `name:"codemod" approach:"agent,fixed" show:"always" group:"Agent" placeholder:"CMD" help:"Try this first; the agent gets only the units that it does not finish."`
	IdleTimeout time.Duration `name:"idle-timeout" group:"Agent" default:"10m" placeholder:"TIME" help:"End a model agent that is silent for this long."`

	Budget        float64       `name:"budget" show:"always" placeholder:"USD" help:"Pause when the run has cost this much."`
	UnitBudget    float64       `name:"unit-budget" show:"always" group:"Money and limits" placeholder:"USD" help:"Fail a unit when it has cost this much."`
	MaxTurns      int           `name:"max-turns" group:"Money and limits" placeholder:"N" help:"Model calls per attempt."`
	Price         Price         `name:"price" group:"Money and limits" placeholder:"IN,OUT" help:"Dollars per million input and output tokens, for an agent that reports no cost."`
	Review        bool          `name:"review" group:"Money and limits" help:"Pause after the canaries, to read their diffs and the forecast."`
	Rate          Rate          `name:"rate" group:"Money and limits" placeholder:"N/h" help:"The most agent starts per hour, or per minute with N/m."`
	MaxWait       time.Duration `name:"max-wait" group:"Money and limits" default:"12h" placeholder:"TIME" help:"Pause rather than wait longer than this for a usage limit."`
	MaxUsage      float64       `name:"max-usage" group:"Money and limits" max:"100" placeholder:"PERCENT" help:"Wait when a subscription's window is this full."`
	FallbackAgent string        `name:"fallback-agent" group:"Money and limits" placeholder:"NAME" help:"Takes over while the agent is at its usage limit."`

	Permissions  string   `name:"permissions" approach:"agent,fixed" group:"Permissions" default:"edits" oneof:"edits,auto,sandbox,all" placeholder:"LEVEL" help:"What a model may do: edits, auto, sandbox or all."`
	AllowCommand []string `name:"allow-command" approach:"agent,fixed" group:"Permissions" sep:"none" placeholder:"PREFIX" help:"Also let it run commands that start so. Repeatable."`
	AllowDomain  []string `name:"allow-domain" approach:"agent,fixed" group:"Permissions" placeholder:"HOST" help:"Let the sandbox reach this host. Repeatable."`

	Verify      bool   `name:"verify" approach:"gates,fixed" group:"Verification" rival:"verify" help:"After the gates, have a read-only agent try to refute the work (default: for a model's stories with criteria)."`
	NoVerify    bool   `name:"no-verify" approach:"gates,fixed" group:"Verification" rival:"verify" help:"Ask for no second opinion."`
	VerifyAgent string `name:"verify-agent" group:"Verification" placeholder:"NAME" help:"The agent that verifies (default: the one that works)."`
	VerifyModel string `name:"verify-model" group:"Verification" placeholder:"NAME" help:"The model that verifies."`
	NoStopHook  bool   `name:"no-stop-hook" group:"Verification" help:"Do not send claude back to work when it stops on a red gate."`

	MergeGate   []string      `name:"merge-gate" approach:"gates,fixed" show:"always" group:"Gates" sep:"none" placeholder:"CMD" help:"A slow check, run on merged batches only. Repeatable."`
	Ratchet     []string      `name:"ratchet" approach:"gates" show:"always" group:"Gates" sep:"none" placeholder:"CMD" help:"A check that may be red already, and must report no new error or failed test. Repeatable."`
	DoneWhen    string        `name:"done-when" approach:"gates,fixed" show:"always" placeholder:"CMD" help:"Proof that a unit is done: skips it if already true, and is its first gate."`
	Fix         []string      `name:"fix" approach:"gates,fixed" group:"Gates" sep:"none" placeholder:"CMD" help:"A formatter whose changes join the unit's. Repeatable."`
	GateTimeout time.Duration `name:"gate-timeout" group:"Gates" default:"20m" placeholder:"TIME" help:"Time limit of each gate, formatter and set-up command."`
	GateJobs    int           `name:"gate-jobs" group:"Gates" min:"1" max:"1000" placeholder:"N" help:"Gates at once, the merger's first (default: the number of cores, at least 2 and at least --merge-jobs)."`
	MergeJobs   int           `name:"merge-jobs" group:"Gates" default:"1" min:"1" max:"1000" placeholder:"N" help:"Verifications of merged units at once, each in its own worktree with its own RALPH_SLOT."`
	NoGates     bool          `name:"no-gates" show:"never" group:"Gates" rival:"gate" help:"Land work without checking it."`
	NoBaseline  bool          `name:"no-baseline" group:"Gates" help:"Skip the baseline, the proof of the gates and the final audit."`
	Protect     []string      `name:"protect" approach:"gates,fixed" group:"Gates" sep:"none" placeholder:"GLOB" help:"Paths that a unit must not change; !GLOB lifts a built-in guard. Repeatable."`
	Allow       []string      `name:"allow" approach:"gates,fixed" group:"Gates" sep:"none" placeholder:"GLOB" help:"The only paths that a unit may change. Repeatable."`

	Base        string   `name:"base" group:"Git and worktrees" default:"HEAD" placeholder:"REF" help:"Where a new branch starts."`
	Message     string   `name:"message" group:"Git and worktrees" placeholder:"TEMPLATE" help:"The subject of each commit, with placeholders and {title}."`
	Hooks       bool     `name:"hooks" group:"Git and worktrees" help:"Run the pre-commit and commit-msg hooks on each unit; a refusal is a failed gate."`
	Setup       string   `name:"setup" group:"Git and worktrees" placeholder:"CMD" help:"Provision a worktree (default: install from the lockfile)."`
	Copy        []string `name:"copy" group:"Git and worktrees" sep:"none" placeholder:"GLOB" help:"Untracked files to bring into worktrees, such as .env. Repeatable."`
	Keep        []string `name:"keep" group:"Git and worktrees" sep:"none" placeholder:"GLOB" help:"A cache that may stay in a worktree between gates, besides the built-in ones. Repeatable."`
	Regenerate  []string `name:"regenerate" approach:"gates,fixed" group:"Git and worktrees" sep:"none" placeholder:"GLOB=CMD" help:"Run CMD rather than merge these files (default: common lockfiles). Repeatable."`
	Union       []string `name:"union" approach:"gates,fixed" group:"Git and worktrees" sep:"none" placeholder:"GLOB" help:"Files that keep the lines of both sides, such as changelogs. Repeatable."`
	WorktreeDir string   `name:"worktree-dir" group:"Git and worktrees" path:"" placeholder:"DIR" help:"Where worktrees live (default: your cache folder)."`

	Temporal  string `name:"temporal" show:"always" group:"Fleet" placeholder:"HOST:PORT" help:"Run the attempts on the workers of this Temporal server."`
	Remote    string `name:"remote" show:"always" group:"Fleet" placeholder:"URL" help:"The git remote through which code reaches them."`
	Namespace string `name:"namespace" group:"Fleet" placeholder:"NAME" help:"Temporal's namespace (default: from Temporal's own settings)."`
	TaskQueue string `name:"task-queue" group:"Fleet" placeholder:"NAME" help:"The fleet's name there (default: ralph-fanout)."`

	OnSuccess string `name:"on-success" group:"Around the run" placeholder:"CMD" help:"Run in a worktree at the branch's tip when all is done."`
	OnStop    string `name:"on-stop" group:"Around the run" placeholder:"CMD" help:"Run in a worktree at the branch's tip when the run ends in any other way."`

	JSON bool `name:"json" show:"never" help:"Print JSON on standard output."`
}
