package gate

import "github.com/ralph-fanout/ralph-fanout/internal/gate/finding"

// A Verdict is how a gate ended on a tree.
type Verdict struct {
	Tree   string
	Gate   ID
	Passed bool
	// Reason says in one line how it failed.
	Reason string
	// Output is an excerpt, with secrets masked: of a failure, the errors; otherwise, both ends.
	Output string
	// Findings are the errors in Output that a known tool reported. For a ratchet, they are all those at fault.
	Findings []finding.Finding
	// Tests is how many tests it ran, if a known runner said so.
	Tests *int `json:",omitempty"`
	// Report is what its output says: all of a ratchet's, and of another gate's as much as the log keeps.
	Report finding.Report `json:"-"`
}

// Verdicts holds the latest verdict of each gate on each tree, by tree id.
type Verdicts map[string]map[ID]Verdict

// Add replaces what was known of the same gates on the same trees.
func (s Verdicts) Add(verdicts ...Verdict) {
	for _, v := range verdicts {
		if s[v.Tree] == nil {
			s[v.Tree] = map[ID]Verdict{}
		}
		s[v.Tree][v.Gate] = v
	}
}

// Find returns what Runner.RunUntilFailure would for gates on tree, or nil if any of that is unknown.
func (s Verdicts) Find(tree string, gates []Gate) (verdicts []Verdict) {
	for _, g := range gates {
		v, known := s[tree][g.ID()]
		if !known {
			return nil
		}
		if verdicts = append(verdicts, v); !v.Passed {
			break
		}
	}
	return verdicts
}
