// Package crashpoint marks the places where the crash test kills a run.
package crashpoint

// A Kind is what happens between two points.
type Kind string

// The kinds of point.
const (
	Journal Kind = "journal"
	Git     Kind = "git"
	// File is a write to an attempt's checkpoint, the PRD or progress.txt.
	File Kind = "file"
)

// Hook is set only by a test binary, before its main starts.
var Hook func(Kind)

// At is one point. A call and a deferred call surround an operation.
func At(kind Kind) {
	if Hook != nil {
		Hook(kind)
	}
}
