package state

// Start is a process taking over the run.
type Start struct {
	Source Source `json:"source"`
	// Flags and Env are the settings that `retry` and `resume` keep, by key.
	Flags map[string][]string `json:"flags,omitempty"`
	Env   map[string][]string `json:"env,omitempty"`
	// Settings are all those in force, from whatever layer, to tell later what changed.
	Settings map[string]string `json:"settings,omitempty"`
	Approach Approach          `json:"approach"`
	// Task is the start of the prompt, with secrets masked, for reports.
	Task string `json:"task,omitempty"`
	// Only, if set, are the units that this process may start.
	Only []string `json:"only,omitempty"`
	// Asked are the units that --only named.
	Asked []string `json:"asked,omitempty"`
	// Retry is set by `retry`.
	Retry *Retry `json:"retry,omitempty"`
	// Reviewed says that the user has come back from --review, and Reforecast that the forecast no longer holds.
	Reviewed   bool `json:"reviewed,omitempty"`
	Reforecast bool `json:"reforecast,omitempty"`
	// Recount starts the count of agent starts again.
	Recount bool `json:"recount,omitempty"`
	// Canary, if set, replaces the count of how the canaries have fared.
	Canary *Canary `json:"canary,omitempty"`
}

// A Retry is what a `retry` took on, so that the same command can finish it.
type Retry struct {
	// Request is a hash of the arguments that chose the Units.
	Request string   `json:"request"`
	Units   []string `json:"units,omitempty"`
}

// An Approach is hashes of what decides how an attempt goes. A unit that failed is
// worth another try when its approach has changed.
type Approach struct {
	Task  string `json:"task"`
	Agent string `json:"agent"`
	Gates string `json:"gates"`
}

// Canary counts the units that have ended since the canary was armed.
type Canary struct {
	Landed    int `json:"landed"`
	Failed    int `json:"failed"`
	Unchanged int `json:"unchanged"`
}
